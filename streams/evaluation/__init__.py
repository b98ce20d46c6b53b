"""`geotag evaluate`: who competes, the exam they sit, and its report."""
