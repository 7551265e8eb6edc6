"""What an audit will show, forecast from one training file, and the backtest of that forecast."""
