"""The study's web front: the participants' page, the researcher's page, and the routes behind them."""
