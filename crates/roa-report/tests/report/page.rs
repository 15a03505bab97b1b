use crate::fixtures::*;
use roa_core::{HeldOut, Outcome, RunSummary, Stage, Verdict};
use roa_report::{DataFile, Provenance, answer, region_figure, render};
use roa_sim::Trajectory;
use serde_json::json;

fn html(outcome: &Outcome) -> String {
    render(outcome, &Provenance::default()).html
}

#[test]
fn the_answer_has_the_known_size_and_rounds_the_level_down_and_spans_outwards() {
    let text = answer(&with_runs(cubic(2.0), 0));
    assert!(
        text.starts_with("Proved: under the given equations, every state in the region returns")
    );
    assert!(
        text.contains("x = 2 m") && text.contains("length about 1.8 (45% of the ranges)"),
        "{text}"
    );
    let text = answer(&with_runs(with(&cubic(0.0), "level", json!(0.99999)), 0));
    assert!(text.contains("V ≤ 0.9999,") && text.contains("x from about -1 to 1 m"), "{text}");
    let text = answer(&with_runs(van_der_pol(), 0));
    let area: f64 = text.split("area about ").nth(1).unwrap()[..4].parse().unwrap();
    assert!((area - 6.463).abs() < 0.02, "{text}");
}

#[test]
fn the_page_opens_with_the_words_of_the_answer() {
    let outcome = with_runs(pendulum(), 5);
    let page = html(&outcome);
    assert!(page.contains("<pre>d(theta)/dt = omega\nd(omega)/dt = sin(theta) - 0.3*omega</pre>"));
    let opening = page.split("<section>").next().unwrap();
    for line in answer(&outcome).lines() {
        assert!(opening.contains(line.split_once(':').unwrap().1.trim()), "{line}");
    }
}

#[test]
fn the_answer_says_what_the_runs_did_not_show() {
    let mut outcome = with_runs(van_der_pol(), 16);
    assert!(answer(&outcome).contains("No run that was lost started inside"));
    outcome.findings.runs.retain(|run| run.verdict == Verdict::Returned);
    outcome.model = with(&outcome.model, "target_level", json!(0.1));
    let text = answer(&outcome);
    assert!(
        text.contains("No boundary was observed") && text.contains("claim ends at this inner set")
    );
    assert!(!text.contains("returns to the equilibrium"));
    assert!(region_figure(&outcome.model, &[], [0, 1]).contains("Inner set"));
    outcome.findings.runs.iter_mut().for_each(|run| run.verdict = Verdict::Settled);
    assert!(answer(&outcome).contains("lost runs started inside the region"));
}

#[test]
fn no_region_is_explained_and_none_is_drawn() {
    let unstable = json!({"equations": {"rates": ["y", "-4*x + 2*y"]}});
    let model = with(&with(&van_der_pol(), "evidence", json!("none")), "dynamics", unstable);
    let mut outcome = with_runs(model, 0);
    outcome.findings.cause = Some(roa_core::Cause::Unstable);
    let text = answer(&outcome);
    assert!(text.contains("The equilibrium is unstable") && text.contains("1 ± 1.732i"), "{text}");
    assert!(!html(&outcome).contains("clipPath"));
    for model in [cubic(0.0), van_der_pol(), oscillators(2, 1.0)] {
        let mut outcome = with_runs(with(&model, "evidence", json!("none")), 3);
        outcome.model = with(&outcome.model, "dynamics", json!("unknown"));
        outcome.findings.runs[0].trajectory = None;
        assert!(!html(&outcome).contains("NaN"));
    }
}

#[test]
fn the_drawn_border_is_the_models() {
    let model = van_der_pol();
    let svg = region_figure(&model, &[], [1, 0]);
    let border = subpaths(path_with(&svg, "clip-path")).concat();
    assert!(border.len() > 30);
    for [across, down] in border {
        let state = [2.5 - 5.0 * down / 420.0, 7.0 * across / 560.0 - 3.5];
        // Pixels are written to a tenth.
        assert!((model.values(&state)[0] / model.level() - 1.0).abs() < 2e-3, "{state:?}");
    }
}

#[test]
fn a_spinning_run_leaves_no_streak() {
    let times: Vec<f64> = (0..100).map(f64::from).collect();
    let states = times.iter().flat_map(|time| [0.4 * time - 9.0, 2.0 + time.sin()]).collect();
    let trajectory = Trajectory::new(times, states).ok();
    let run = RunSummary { name: String::new(), stage: 0, verdict: Verdict::Settled, trajectory };
    let svg = region_figure(&pendulum(), &[run], [0, 1]);
    let lines = subpaths(path_with(&svg, "stroke-dasharray"));
    assert_eq!(lines.len(), 7);
    assert!(lines.iter().flat_map(|line| line.windows(2)).all(|pair| pair[0][0] <= pair[1][0]));
}

#[test]
fn a_tiny_region_of_twelve_states_fills_each_of_its_slices() {
    let report = render(&with_runs(oscillators(6, 1e-5), 4), &Provenance::default());
    let slices: Vec<_> =
        report.figures.iter().filter(|(name, _)| name.starts_with("slice")).collect();
    assert_eq!((slices.len(), report.html.matches(" checked>").count()), (66, 6));
    for (name, svg) in slices {
        let border = subpaths(path_with(svg, "clip-path")).concat();
        let right = border.iter().map(|pixel| pixel[0]).fold(0.0, f64::max);
        assert!((190.0..285.0).contains(&right), "{name}: {right}");
    }
    assert!(report.html.contains("The runs are projected") && report.html.len() < 400_000);
}

#[test]
fn prediction_errors_are_root_mean_squares_the_short_way_round() {
    let mut outcome = with_runs(pendulum(), 3);
    assert!(html(&outcome).contains("No run was held out"));
    let constant = |theta: f64, count: usize| {
        Trajectory::new((0..count).map(|at| at as f64).collect(), [theta, 0.0].repeat(count))
            .unwrap()
    };
    outcome.findings.held_out = vec![HeldOut {
        name: "logs/é/spare.csv".to_owned(),
        measured: constant(1.0, 9),
        predicted: constant(1.25 + std::f64::consts::TAU, 9),
        linear: constant(1.0, 4),
    }];
    let page = html(&outcome);
    assert!(page.contains("<td>spare.csv<td>theta (rad)<td class=n>0.25<td class=n>blew up"));
    assert!(!page.contains("No run was held out"));
}

#[test]
fn the_page_stays_small_with_thousands_of_runs_or_a_long_one() {
    let mut outcome = with_runs(van_der_pol(), 3000);
    let page = html(&outcome);
    assert!(page.len() < 300_000 && page.contains("2,500 more runs"), "{}", page.len());
    let times: Vec<f64> = (0..200_000).map(f64::from).collect();
    let states = times.iter().flat_map(|time| [(0.3 * time).sin(), (0.3 * time).cos()]).collect();
    outcome.findings.runs.truncate(1);
    outcome.findings.runs[0].trajectory = Trajectory::new(times, states).ok();
    outcome.findings.runs[0].verdict = Verdict::Returned;
    let page = html(&outcome);
    assert!(page.len() < 300_000 && page.contains("in stretches"), "{}", page.len());
}

/// A result with the user's text in every place that takes some.
pub fn awkward() -> (Outcome, Provenance) {
    let text = || AWKWARD.to_owned();
    let mut outcome = with_runs(van_der_pol(), 12);
    let findings = &mut outcome.findings;
    findings.runs.iter_mut().for_each(|run| run.name = text());
    (findings.cause, findings.equations, findings.notes) =
        (Some(roa_core::Cause::LostInNoise(text())), vec![text()], vec![text()]);
    let region = Some((outcome.model.lyapunov().clone(), 1.0));
    findings.stages = vec![Stage { label: text(), experiments: 6, volume: 2.8, region }; 2];
    let files = vec![DataFile { name: text(), sha256: "ab".repeat(32) }];
    (
        outcome,
        Provenance {
            version: text(),
            method: text(),
            files,
            notes: vec![text()],
            ..Provenance::default()
        },
    )
}

#[test]
fn users_text_stays_text() {
    let (outcome, provenance) = awkward();
    let report = render(&outcome, &provenance);
    assert!(report.html.contains(&"ab".repeat(32)));
    let names: Vec<_> = report.figures.iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!(names, ["region.svg", "growth.svg", "predictions.svg"]);
    for text in report.figures.iter().map(|(_, svg)| svg).chain([&report.html]) {
        assert!(!text.contains("<script") && text.contains("&lt;script&gt;&quot;&amp;"));
    }
}

#[test]
fn spans_reach_the_ends_of_an_ellipsoid() {
    for (model, tolerance) in
        [(van_der_pol(), 1e-6), (oscillators(2, 1e-2), 1e-4), (oscillators(6, 1e-5), 1e-2)]
    {
        let shape = model.lyapunov().ellipsoid().unwrap().with_level(model.level());
        for ([low, high], reach) in model.extent().bounds.into_iter().zip(shape.reach()) {
            let short = 1.0 - (high - low) / (2.0 * reach);
            assert!((-1e-9..tolerance).contains(&short), "{low} to {high}, and not {reach}");
        }
    }
}

#[test]
fn a_controller_is_named() {
    let page = html(&with_runs(controlled(), 0));
    assert!(page.contains("For u: linear feedback") && page.contains("dx/dt = x + u"));
}
