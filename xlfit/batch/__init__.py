"""Many workbooks at once: finding them, sharing them among workers, and reporting on the run."""
