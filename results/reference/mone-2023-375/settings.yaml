# Laid over presets/mone-2023.yaml: the same runs, with rollouts a quarter as long.
#
# The preset is to get the cap, 375 or 1,500, whose searches take more nearly the thesis's numbers of
# generations: almost 500 in Battle Zone and 160 in Name This Game. Nearness is the mean absolute
# log ratio of the runs' means. Double Dunk's 140 suggested the cap, so it is no evidence for it.
# Scores play no part in the choice.

study: mone-2023-375
replicates: 3
evolution: {max_steps: 375}
evaluation: {max_frames: 6000}
curves: {episodes: 0}
