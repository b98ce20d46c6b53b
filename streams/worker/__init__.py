"""The Faust app, and the steps that its agents share with the maintenance commands."""
