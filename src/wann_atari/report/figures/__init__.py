"""The figures. Each function returns a `Plot`, which `canvas.save` writes as PDF, PNG and CSV."""
