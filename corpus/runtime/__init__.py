"""What any program needs: workers, progress, arrays, frames and stable hashes."""
