"""Reading and counting files on a Dask cluster."""
