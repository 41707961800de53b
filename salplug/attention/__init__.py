"""Winner-take-all and inhibition of return, for search, conversion and video."""
