"""The operator calls that vertices come to, in any IR, and the formulas that those spell."""
