//! Logs as a rig writes them, against the equations that made them.

use roa_ode::OmissionKind::Trigger;
use roa_ode::{Dataset, Fit, IdentifyError, Recording, Run, Setup, Span, learn};
use roa_sim::{Axis, Domain, Experiment, Oracle, Simulator, Trajectory, field};
use std::f64::consts::TAU;

/// The pendulum hangs just past the encoder's zero, so every cycle wraps.
const HANGS: f64 = 0.2;
const NOISE: f64 = 0.01;

fn acceleration(gravity: f64, state: &[f64]) -> f64 {
    -gravity * (state[0] - HANGS).sin() - 0.4 * state[1]
}

fn setup() -> Setup {
    let domain = Domain::new(vec![Axis::turn(0.0, TAU), Axis::new(-6.0, 6.0)]).unwrap();
    Setup { derivative_of: vec![None, Some(0)], ..Setup::new(domain) }
}

/// The angle and the speed for 20 s after a release at `angle`.
fn release(gravity: f64, angle: f64, dt: f64) -> Trajectory {
    let truth = field(2, |x, rate| rate.copy_from_slice(&[x[1], acceleration(gravity, x)]));
    let rig = Simulator::new(truth, Domain::from_ranges(&[[-9.0, 9.0]; 2]).unwrap(), &[NOISE]);
    let start = vec![HANGS + angle, 0.0];
    rig.run(&Experiment { start, dt, horizon: 20.0, seed: angle.to_bits() }).unwrap()
}

/// An encoder's readings of a release, after a rest of `before` rows.
fn log(angle: f64, dt: f64, before: usize) -> Trajectory {
    let angles = |angle: f64| release(4.0, angle, dt).component(0);
    let mut readings = [&angles(0.0)[..before], &angles(angle)].concat();
    readings.iter_mut().for_each(|reading| *reading = reading.rem_euclid(TAU));
    Trajectory::new((0..readings.len()).map(|row| dt * row as f64).collect(), readings).unwrap()
}

fn with_glitches(log: Trajectory, every: usize) -> Trajectory {
    let mut readings = log.states().to_vec();
    readings.iter_mut().skip(every / 2).step_by(every).for_each(|reading| *reading += 1.5);
    Trajectory::new(log.times().to_vec(), readings).unwrap()
}

#[track_caller]
fn assert_is_the_pendulum(fit: &Fit) {
    assert!(fit.is_stationary && (fit.equilibrium[0] - HANGS).abs() < 0.002, "{fit:?}");
    let learned = fit.identified.field.function();
    for state in
        Domain::from_ranges(&[[-1.3, 1.7], [-2.0, 2.0]]).unwrap().quasi_random(50, 0).chunks(2)
    {
        let error = learned.values(state)[1] - acceleration(4.0, state);
        assert!(error.abs() < 0.04, "{error} at {state:?}");
    }
}

#[test]
fn glitches_a_trigger_and_a_million_rows_give_the_field() {
    let logs = [
        with_glitches(log(2.2, 2e-5, 100_000), 50_001),
        with_glitches(log(-1.8, 0.05, 40), 91),
        log(1.0, 0.04, 0),
    ];
    let fit = learn(&setup(), &logs).unwrap();
    assert_is_the_pendulum(&fit);
    assert_eq!(fit.used, [0, 1, 2]);

    let mut dataset = Dataset::new(setup()).unwrap();
    let batch = logs.each_ref().map(|samples| Recording { samples, absent: &[1], request: None });
    dataset.add(&batch, None).unwrap();
    let [long, coarse, plain] = dataset.runs() else { panic!("a run for each log") };
    let kinds = |run: &Run| Vec::from_iter(run.left_out.iter().map(|omission| omission.kind));
    assert_eq!([long, coarse, plain].map(kinds), [&[Trigger][..], &[Trigger], &[]]);
    assert!((long.samples.times()[0] - 2.0).abs() < 1e-9);
    assert!(long.samples.count() < 1000);
}

#[test]
fn a_log_of_another_system_is_left_out() {
    let logs = [(4.0, 2.2), (4.0, -1.8), (7.0, 1.4), (4.0, 1.0), (4.0, -2.0)];
    let fit = learn(&setup(), &logs.map(|(gravity, angle)| release(gravity, angle, 0.05))).unwrap();
    assert_eq!((&fit.outliers[..], &fit.used[..]), (&[2][..], &[0, 1, 3, 4][..]));
    assert_is_the_pendulum(&fit);
}

#[test]
fn what_does_not_fit_together_is_refused() {
    let logs = [log(1.0, 0.05, 0)];
    let error = |setup: Setup| learn(&setup, &logs).err();
    for derivative_of in [vec![Some(1), Some(0)], vec![None, Some(2)], vec![None]] {
        assert_eq!(error(Setup { derivative_of, ..setup() }), Some(IdentifyError::Setup));
    }
    for periods in [vec![None; 2], vec![Some(f64::NAN), None]] {
        assert_eq!(error(Setup { periods, ..setup() }), Some(IdentifyError::Setup));
    }
    assert_eq!(error(Setup { guess: Some(vec![0.0]), ..setup() }), Some(IdentifyError::Setup));
    assert_eq!(error(Setup::new(setup().domain)), Some(IdentifyError::Recording(0)));
    assert_eq!(learn(&setup(), &[]).err(), Some(IdentifyError::NoMotion));
    let empty = Dataset::new(setup()).unwrap();
    assert_eq!(empty.fit_only(&[3], Span::Runs).err(), Some(IdentifyError::Run(3)));
}
