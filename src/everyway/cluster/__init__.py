"""Start or reach a Dask cluster, and run calls on its workers. Nothing here knows of plans or puzzles."""
