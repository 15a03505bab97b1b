//! Problem files, logs, result folders and simulator processes for roa.
