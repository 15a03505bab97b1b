use crate::{Cancelled, System, on_one_thread};
use roa_core::{CertifySettings, LearnSettings, Model, Observation, Proposal, Validation, certify};
use roa_sim::{Experiment, Oracle, Simulator, Trajectory};

/// The region of x' = -x + x³, and runs of `truth` that test it.
fn trials(truth: &System, inside: usize, outside: usize) -> (Model, Vec<Observation>) {
    let System { space, equations } = System::cubic();
    let model = certify(&space, &equations, &CertifySettings::default(), &()).unwrap().model;
    let rig = Simulator::new(truth.field(), space.domain().clone(), &[0.001]);
    let experiments = model.trials(&LearnSettings::default(), inside, outside);
    let runs = experiments.into_iter().enumerate().map(|(number, experiment)| {
        let run = rig.run(&experiment).ok();
        Observation::of(number.to_string(), Proposal { experiment, stage: 0, risk: None }, run)
    });
    let runs = runs.collect();
    (model, runs)
}

#[test]
fn many_runs_are_judged_in_order_on_any_threads() {
    let (model, runs) = trials(&System::new(&["-x + 4*x^3"], &[[-2.0, 2.0]]), 600, 0);
    let validation = model.validate(&runs, &()).unwrap().unwrap();
    assert!(!validation.passed() && validation.trials.len() == 600);
    for (trial, run) in validation.trials.iter().zip(&runs) {
        assert_eq!(trial.name, run.name);
        assert_eq!(trial.verdict.is_lost(), run.request.as_ref().unwrap().start[0].abs() > 0.5);
    }
    assert_eq!(on_one_thread(|| model.validate(&runs, &())), Ok(Some(validation)));
}

#[test]
fn a_run_that_ends_on_its_way_out_of_the_region_is_lost() {
    let (model, mut runs) = trials(&System::cubic(), 5, 0);
    let drift = |from: f64, rate: f64| {
        let times: Vec<f64> = (0..=100).map(|step| 0.01 * f64::from(step)).collect();
        let states = times.iter().map(|time| from * (rate * time).exp()).collect();
        Observation::log("drift".to_owned(), Trajectory::new(times, states).unwrap())
    };
    runs.extend([drift(0.9, -0.2), drift(1.1, 0.3)]);
    assert!(model.validate(&runs, &()).unwrap().unwrap().passed());
    runs.push(drift(0.9, 0.5));
    let Validation { inside, outside, .. } = model.validate(&runs, &()).unwrap().unwrap();
    assert_eq!((inside.lost, inside.undecided, outside.undecided), (1, 1, 1));
}

#[test]
fn a_cancelled_validation_passes_no_region_on_a_part_of_its_runs() {
    let (model, runs) = trials(&System::cubic(), 500, 100);
    assert_eq!(model.validate(&runs, &Cancelled), Ok(None));
    assert!(model.validate(&runs[..50], &Cancelled).unwrap().unwrap().passed());
    assert!(!model.validate(&[], &()).unwrap().unwrap().passed());
}

#[test]
fn a_run_that_left_the_ranges_between_two_samples_is_not_blamed_on_the_second() {
    // Its slowest mode is so slow that the default samples lie half a swing apart.
    let system = System::new(&["y", "-x - 0.001*y - y*abs(y)"], &[[-3.0, 3.0], [-5.0, 5.0]]);
    let model = system.certify(&crate::quadratic_only()).model;
    let experiment = Experiment { start: vec![2.8, 4.0], dt: 3.3, horizon: 330.0, seed: 0 };
    let rig = Simulator::new(system.field(), system.space.domain().clone(), &[]);
    let run = rig.run(&experiment).unwrap();
    assert_eq!(model.contains(run.states()), [false, true]);
    let run =
        Observation::of(String::new(), Proposal { experiment, stage: 0, risk: None }, Some(run));
    let Validation { inside, outside, .. } = model.validate(&[run], &()).unwrap().unwrap();
    assert_eq!((inside.lost, outside.lost), (0, 1));
}
