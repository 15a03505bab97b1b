//! Which runs count against a region, in validation and in learning.

use crate::{System, quadratic_only};
use roa_core::{LearnSettings, Learner, Model, Observation, Outcome, Verdict};
use roa_sim::{Experiment, Oracle, Simulator, Trajectory};

/// A log with noise of half a percent of the half-ranges.
fn log(truth: &System, start: &[f64], dt: f64, horizon: f64) -> Observation {
    let domain = truth.space.domain();
    let noise: Vec<f64> = domain.scales().iter().map(|scale| 0.005 * scale).collect();
    let seed = start.iter().fold(0, |seed: u64, value| seed.rotate_left(7) ^ value.to_bits());
    let experiment = Experiment { start: start.to_vec(), dt, horizon, seed };
    let run = Simulator::new(truth.field(), domain.clone(), &noise).run(&experiment);
    Observation::log(format!("from {start:?}"), run.unwrap())
}

/// A log of these states at 400 times.
fn written(dt: f64, state: impl Fn(f64) -> Vec<f64>) -> Observation {
    let times: Vec<f64> = (0..400).map(|row| dt * f64::from(row)).collect();
    let states = times.iter().flat_map(|&time| state(time)).collect();
    Observation::log("written".to_owned(), Trajectory::new(times, states).unwrap())
}

/// The log up to its first reading of x beyond `limit`, and then zeros if it `is_padded`.
fn tripped(log: Observation, limit: f64, is_padded: bool) -> Observation {
    let run = log.trajectory.as_ref().unwrap();
    let count = run.samples().position(|(_, state)| state[0].abs() > limit).unwrap() + 1;
    let mut times = run.times()[..count].to_vec();
    times.extend(
        (1..=100)
            .filter(|_| is_padded)
            .map(|row| run.times()[count - 1] + run.times()[1] * f64::from(row)),
    );
    let mut states = run.states()[..count * run.dimension()].to_vec();
    states.resize(times.len() * run.dimension(), 0.0);
    Observation::log(log.name, Trajectory::new(times, states).unwrap())
}

fn verdicts(model: &Model, logs: &[Observation]) -> Vec<Verdict> {
    let trials = model.validate(logs, &()).unwrap().unwrap().trials;
    assert!(trials.iter().all(|trial| trial.inside), "{trials:?}");
    trials.iter().map(|trial| trial.verdict).collect()
}

fn learn(system: &System, logs: impl IntoIterator<Item = Observation>) -> Outcome {
    let mut learner = Learner::new(&system.space, LearnSettings::default()).unwrap();
    logs.into_iter().for_each(|log| learner.tell(log).unwrap());
    learner.conclude(&())
}

#[test]
fn a_run_that_climbs_out_counts_against_the_region_however_its_log_ends() {
    let model = System::cubic().certify(&quadratic_only()).model;
    let weaker = System::new(&["-x + 2*x^3"], &[[-2.0, 2.0]]);
    let escape = || log(&weaker, &[0.75], 0.02, 5.0);
    let comes_back = written(0.02, |time| vec![0.7 * (1.0 + 4.0 * time) * (-time).exp()]);
    let clipped = written(0.02, |time| vec![(0.5 + 0.3 * time).min(0.9)]);
    let decay = || written(0.02, |time| vec![0.5 * (-time).exp()]);
    for log in [tripped(escape(), 1.2, false), tripped(escape(), 1.2, true), comes_back] {
        assert_eq!(verdicts(&model, &[log]), [Verdict::Escaped]);
    }
    let with_guess = System::cubic().with(0, |state| state.equilibrium = Some(0.0));
    let logs = [clipped.clone(), clipped, decay()];
    let seen = verdicts(&with_guess.certify(&quadratic_only()).model, &logs);
    assert_eq!(seen, [Verdict::Escaped, Verdict::Escaped, Verdict::Returned]);
    let marked = Observation { marked_failed: true, ..decay() };
    assert_eq!(verdicts(&model, &[marked]), [Verdict::Escaped]);
}

#[test]
fn a_slow_run_is_no_loss_but_rest_where_the_model_moves_is() {
    let slow = System::new(&["-x + 0.3*y", "-0.02*y*(1 - y)"], &[[-2.0, 2.0], [-1.5, 1.5]]);
    let model = slow.certify(&Default::default()).model;
    let starts = model.uniform(100, 0);
    let logs: Vec<_> = starts.chunks(2).map(|start| log(&slow, start, 0.05, 10.0)).collect();
    assert!(!verdicts(&model, &logs).iter().any(|verdict| verdict.is_lost()));

    let wells = System::new(&["-x*(x - 0.2)*(x - 0.6)*20"], &[[-2.0, 2.0]]);
    let model = System::cubic().certify(&quadratic_only()).model;
    assert_eq!(verdicts(&model, &[log(&wells, &[0.4], 0.05, 10.0)]), [Verdict::Settled]);
}

#[test]
fn an_overshoot_and_a_wobble_across_the_edge_are_no_losses() {
    let spring = System::new(&["y", "-x - 0.02*y*(1 - x^2 - y^2)"], &[[-1.5, 1.5], [-6.0, 6.0]]);
    let model = spring.certify(&Default::default()).model;
    let short = [0.3, 0.8, 1.5].map(|horizon| log(&spring, &[0.0, 0.6], 0.05, horizon));
    assert_eq!(verdicts(&model, &short), [Verdict::Undecided; 3]);

    let edge = model.extent().bounds[0][1];
    let wobbling = written(0.1, |time| {
        let size = edge * (0.995 - 0.0001 * time + 0.02 * (0.2 * time).sin());
        vec![size * time.cos(), -size * time.sin()]
    });
    assert_eq!(model.contains(wobbling.trajectory.as_ref().unwrap().end()), [false]);
    assert_eq!(verdicts(&model, &[wobbling]), [Verdict::Undecided]);
}

#[test]
fn a_region_holds_no_state_of_a_tripped_or_a_marked_run() {
    let system = System::new(&["-x"], &[[-2.0, 2.0]]);
    let decays = || [1.5, -1.5, 1.2, -1.2].map(|start| log(&system, &[start], 0.05, 8.0));
    let contains = |extra: Option<Observation>| {
        learn(&system, decays().into_iter().chain(extra)).model.contains(&[-1.0, 0.5, 1.15])
    };
    assert_eq!(contains(None), [true; 3]);
    let sagging = System::new(&["0.5*x"], &[[-2.0, 2.0]]);
    for is_padded in [false, true] {
        let run = tripped(log(&sagging, &[1.1], 0.05, 8.0), 1.2, is_padded);
        assert_eq!(contains(Some(run))[1..], [true, false]);
    }
    let marked = Observation { marked_failed: true, ..log(&system, &[1.3], 0.05, 0.5) };
    assert_eq!(contains(Some(marked))[1..], [true, false]);
}

#[test]
fn a_push_out_of_the_ranges_does_not_condemn_the_rest_before_it() {
    let system = System::new(&["-x"], &[[-2.0, 2.0]]);
    let pushed = written(0.05, |time| {
        vec![if time < 8.0 { -1.5 * (-time).exp() } else { 2.6 * (8.0 - time).exp() }]
    });
    assert_eq!(learn(&system, [pushed]).model.contains(&[-1.0, 0.0, 1.0]), [true; 3]);
}
