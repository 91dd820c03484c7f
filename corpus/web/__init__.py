"""The workbench in the browser. It goes through `Corpus`, as any other program would."""
