"""What both programs' terminals share."""
