"""What every filter and both shells share: settings, estimates, the scheduler and speech events."""
