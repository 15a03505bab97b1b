//! Runs a rival from xtask/peers, under the Python that `ROA_PYTHON` names.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::process::{Command, Stdio};

/// The answer of `script` to `request`.
pub fn ask(script: &str, request: &Value) -> Result<Value> {
    let python = std::env::var("ROA_PYTHON").unwrap_or_else(|_| "python3".to_owned());
    let mut child = Command::new(&python)
        .arg(format!("{}/peers/{script}", env!("CARGO_MANIFEST_DIR")))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {python}"))?;
    // A peer that cannot import its library closes its input, and its exit says more than that error would.
    let sent = serde_json::to_writer(
        std::io::BufWriter::new(child.stdin.take().context("no pipe")?),
        request,
    );
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success() && sent.is_ok(),
        "{script} failed. Install roa and xtask/peers/requirements.txt with pip, or pass --no-peers."
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// A number in a peer's answer.
pub fn number(answer: &Value, key: &str) -> Result<f64> {
    answer[key].as_f64().with_context(|| format!("the peer gave no `{key}`"))
}
