"""Start a study: from an example or the user's own table, to a folder under git and DVC.

`pipeline.yaml`, `prefect.yaml`, `examples/adult.yaml` and the files of `data/` are links to the
project's own.
"""
