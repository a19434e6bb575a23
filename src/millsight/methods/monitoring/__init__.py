"""Control charts over many tags: statistics, limits that hold, alarms, events, and the tags behind them."""
