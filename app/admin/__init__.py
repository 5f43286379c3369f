"""What the admin looks at: the overview, the schedule and the onboarding figures."""
