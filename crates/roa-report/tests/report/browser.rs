//! The report as headless Chromium shows and prints it. `ROA_BROWSER` names it, if `chromium` does not.

use crate::fixtures::{oscillators, with_runs};
use roa_report::{Provenance, render};
use std::path::Path;
use std::process::Command;

/// Loads the report in a frame as wide as a phone, ticks a slice, and writes down what it finds.
const INSPECTOR: &str = r#"<iframe width=380 src=report.html onload="
  const page = this.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const shown = () => all('.slices > div').filter(slice => slice.offsetHeight > 0).length;
  const before = shown();
  all('input:not(:checked)')[0]?.click();
  const clipped = all('figure svg text').filter(text => {
    const [a, b] = [text, text.ownerSVGElement].map(element => element.getBoundingClientRect());
    return a.width && (a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1);
  });
  document.body.append(`slices ${before} ${shown()}; clipped ${clipped.length}; `
    + `scripts ${all('script').length}; links ${all('[src],[href]').length}; `
    + `sideways ${page.documentElement.scrollWidth > 380}`)"></iframe>"#;

fn chromium(folder: &Path, file: &str, action: &str) -> String {
    // Chromium refuses to run as root with its sandbox, and tests in a container are root.
    #[cfg(unix)]
    let is_root = std::os::unix::fs::MetadataExt::uid(&folder.metadata().unwrap()) == 0;
    #[cfg(not(unix))]
    let is_root = false;
    let output = Command::new(std::env::var_os("ROA_BROWSER").unwrap_or("chromium".into()))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args([
            "--allow-file-access-from-files",
            "--no-pdf-header-footer",
            "--use-mock-keychain",
            action,
        ])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.join("profile").display()))
        .arg(folder.join(file))
        .current_dir(folder)
        .output()
        .expect("chromium is on the PATH, or in ROA_BROWSER");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn inspect(folder: &Path, html: &str) -> String {
    std::fs::write(folder.join("report.html"), html).unwrap();
    std::fs::write(folder.join("inspector.html"), INSPECTOR).unwrap();
    let page = chromium(folder, "inspector.html", "--dump-dom");
    page.split("</iframe>").last().unwrap().split('<').next().unwrap().trim().to_owned()
}

#[test]
#[ignore = "needs chromium"]
fn ticking_a_slice_shows_it() {
    let folder = tempfile::tempdir().unwrap();
    let report = render(&with_runs(oscillators(5, 2.0), 8), &Provenance::default());
    let found = inspect(folder.path(), &report.html);
    assert_eq!(found, "slices 5 6; clipped 0; scripts 0; links 0; sideways false");
}

#[test]
#[ignore = "needs chromium"]
fn awkward_text_shows_and_prints() {
    let (folder, (outcome, provenance)) = (tempfile::tempdir().unwrap(), crate::page::awkward());
    let report = render(&outcome, &provenance);
    let found = inspect(folder.path(), &report.html);
    assert_eq!(found, "slices 0 0; clipped 0; scripts 0; links 0; sideways false");

    let pdf = folder.path().join("report.pdf");
    chromium(folder.path(), "report.html", &format!("--print-to-pdf={}", pdf.display()));
    let pdf = std::fs::read(pdf).unwrap();
    let pages = String::from_utf8_lossy(&pdf).matches("/Type /Page\n").count();
    assert!((2..=5).contains(&pages), "{pages} pages");

    std::fs::write(folder.path().join("region.svg"), &report.figures[0].1).unwrap();
    let figure = chromium(folder.path(), "region.svg", "--dump-dom");
    assert!(figure.contains("Equilibrium") && !figure.contains("parsererror"));
}
