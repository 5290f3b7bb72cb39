"""`report.html`: the whole study in one file that opens offline."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wann_atari.report.results import Study
from wann_atari.report.tables.catalogue import all_tables
from wann_atari.study.files import write_text
from wann_atari.study.stages import Workspace


def write_page(study: Study, work: Workspace) -> None:
    templates = Environment(
        loader=PackageLoader("wann_atari.report"), autoescape=True, undefined=StrictUndefined
    )
    (work.folder / "figures").mkdir(exist_ok=True)
    page = templates.get_template("report.html").render(study=study, tables=all_tables(study))
    write_text(work.folder / "report.html", page)
