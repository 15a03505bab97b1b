//! Which equilibrium is taken, and what is said when none will do.

use crate::{System, quadratic_only};
use roa_core::{Evidence, Outcome};

fn reason(system: &System) -> String {
    let Outcome { model, findings } = system.certify(&quadratic_only());
    assert_eq!(model.evidence(), Evidence::None);
    crate::reason(&model, &findings)
}

#[track_caller]
fn assert_says(system: &System, words: &[&str]) {
    let reason = reason(system);
    assert!(words.iter().all(|words| reason.contains(words)), "{reason}");
}

#[test]
fn with_no_guess_the_only_stable_equilibrium_is_taken_and_several_are_listed() {
    let wells = ["y", "x - x^3 - 0.15*y"];
    assert_says(&System::new(&wells, &[[-2.0, 2.0]; 2]), &["x = -1, y = 0; x = 1, y = 0"]);

    let one_well = System::new(&wells, &[[-0.9, 1.2], [-2.0, 2.0]]);
    let Outcome { model, findings } = one_well.certify(&quadratic_only());
    assert!(model.evidence() == Evidence::Proved && (model.equilibrium()[0] - 1.0).abs() < 1e-9);
    assert!(roa_report::answer(&Outcome { model, findings }).contains("only stable one"));

    // A guess is never overruled.
    let guessed = one_well.with(0, |state| state.equilibrium = Some(0.0));
    assert_says(&guessed, &["is unstable", "a stable one at x = 1, y = 0"]);
}

#[test]
fn a_line_of_equilibria_is_traced_to_its_cause() {
    let epidemic = ["-0.5*x*y + 0.05*z", "0.5*x*y - 0.1*y", "0.1*y - 0.05*z"];
    let conserved = ["form a line", "x + y + z is conserved", "z = \"total - x - y\""];
    assert_says(&System::new(&epidemic, &[[0.0, 1.0]; 3]), &conserved);
    let dimer = System::new(&["2e3*(y - x^2)", "1e3*(x^2 - y)"], &[[0.0, 1.0], [0.0, 40.0]]);
    assert_says(&dimer, &["0.5*x + y is conserved"]);

    // With unbalanced power the machines drift together, and there is no equilibrium at all.
    for power in ["0.5", "0.6"] {
        let first = format!("{power} - sin(x - z) - 0.3*y");
        let machines =
            System::new(&["y", &first, "x3", "-0.5 + sin(x - z) - 0.3*x3"], &[[-3.0, 3.0]; 4]);
        assert_says(&machines, &["x and z move together", "z - x in place of z"]);
    }
    assert_says(&System::new(&["y", "-y"], &[[-1.0, 1.0]; 2]), &["No rate depends on x"]);

    let ring = System::new(&["x*(1 - x^2 - y^2)", "y*(1 - x^2 - y^2)"], &[[-2.0, 2.0]; 2])
        .with(0, |state| state.equilibrium = Some(1.0));
    assert_says(&ring, &["form a line", "there is another at"]);
}

#[test]
fn what_was_only_not_shown_is_not_stated() {
    let square = [[-1.0, 1.0]; 2];
    // All of these converge.
    for rates in [
        ["-x^3", "-y"],
        ["y", "-x - 1.5*max(y, 0) + 0.5*min(y, 0)"],
        ["y", "-x + 0.5*max(y, 0) - 1.5*min(y, 0)"],
    ] {
        let outcome = System::new(&rates, &square).certify(&quadratic_only());
        let reason = roa_report::reason(&outcome).unwrap_or_default();
        assert!(
            !reason.contains("is unstable") && !reason.contains("does not attract"),
            "{reason}"
        );
        assert!(!reason.contains("form a line"), "{reason}");
    }
    assert_says(&System::new(&["y", "-x"], &square), &["was not shown to attract"]);
}
