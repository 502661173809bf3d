"""What any program needs: arrays, files, the cache, model downloads and progress."""
