"""Files, threads, compiled loops and random streams, made safe and reproducible."""
