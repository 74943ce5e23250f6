"""From camera pictures to sight evidence."""
