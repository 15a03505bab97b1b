//! Logs with stretches that are not free motion.

use crate::rig::{first_state, map, noisy, prepared, setup, simulate};
use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_ode::OmissionKind::{self, Clipped, Drive, Padding, Push};
use roa_ode::{Dataset, Recording, Run, Setup, learn};
use roa_sim::{Experiment, Trajectory};
use std::ops::RangeInclusive;

const DT: f64 = 0.2;
/// Deviations of the noise, with its correlation.
const NOISES: [(f64, f64); 4] = [(0.0, 0.0), (0.002, 0.0), (0.01, 0.0), (0.005, 0.8)];

/// x'' = -x - damping x' + force(t), from rest at `start`.
fn spring(damping: f64, force: impl Fn(f64) -> f64, start: f64, horizon: f64) -> Trajectory {
    simulate(&|t, x| vec![x[1], force(t) - x[0] - damping * x[1]], &[start, 0.0], DT, horizon)
}

fn during(times: RangeInclusive<f64>, force: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
    move |time| if times.contains(&time) { force(time) } else { 0.0 }
}

/// The run of a log under each noise, with both sensors and with the first alone.
fn measured(log: &Trajectory) -> impl Iterator<Item = (Run, String)> {
    let rng = &mut StdRng::seed_from_u64(0);
    let mut runs = Vec::new();
    for log in [log.clone(), first_state(log)] {
        for (noise, correlation) in NOISES {
            let log = noisy(&log, noise, correlation, rng);
            let words = format!("{} sensors, noise {noise}", log.dimension());
            runs.push((prepared(setup(log.dimension()), &[log]).remove(0), words));
        }
    }
    runs.into_iter()
}

/// Checks that one stretch is left out, whose first and last times are in these ranges.
#[track_caller]
fn assert_left_out(log: &Trajectory, kind: OmissionKind, [first, last]: [RangeInclusive<f64>; 2]) {
    for (run, words) in measured(log) {
        let is_it = matches!(run.left_out[..], [found]
            if found.kind == kind && first.contains(&found.first) && last.contains(&found.last));
        assert!(is_it, "{words}: {:?}", run.left_out);
        let times = run.left_out[0].first..=run.left_out[0].last;
        assert!(!run.samples.times().iter().any(|time| times.contains(time)));
    }
}

#[track_caller]
fn assert_whole(log: &Trajectory) {
    measured(log).for_each(|(run, words)| assert_eq!(run.left_out, [], "{words}"));
}

#[test]
fn a_jump_to_constant_readings_is_padding() {
    let free = spring(0.05, |_| 0.0, 1.5, 60.0);
    for (from, filler) in [(0.3, 0.0), (3.1, 0.0), (25.1, -999.0), (56.5, 2.0)] {
        let log = map(&free, |time, _, value| if time > from { filler } else { value });
        assert_left_out(&log, Padding, [from..=from + DT, 59.9..=60.1]);
    }
}

#[test]
fn readings_that_freeze_in_mid_swing_are_padding() {
    let free = spring(0.02, |_| 0.0, 2.0, 60.0);
    let log = map(&free, |time, i, value| if time > 20.0 { free.state(100)[i] } else { value });
    assert_left_out(&log, Padding, [20.0..=20.5, 59.9..=60.1]);
}

#[test]
fn friction_that_stops_a_rig_is_no_padding() {
    for (friction, start) in [(0.05, 1.93), (0.6, 1.7), (0.9, 1.1)] {
        let rates = |_, x: &[f64]| vec![x[1], -x[0] - friction * (100.0 * x[1]).tanh()];
        let run = simulate(&rates, &[start, 0.0], DT, 80.0);
        let stop = (0..run.count()).rfind(|&at| run.state(at)[1].abs() > 0.03).unwrap() + 1;
        let stuck = [run.state(stop)[0], 0.0];
        assert_whole(&map(&run, |time, i, x| if time >= run.times()[stop] { stuck[i] } else { x }));
    }
}

#[test]
fn a_drive_is_left_out_up_to_its_corner() {
    let held = spring(0.08, during(0.0..=50.0, |time| -0.12 * time.sin()), 1.5, 150.0);
    assert_left_out(&held, Drive, [0.0..=0.0, 49.0..=57.0]);
    let built_up = spring(0.04, during(20.0..=60.0, |time| 0.12 * time.sin()), 0.0, 200.0);
    assert_left_out(&built_up, Drive, [0.0..=20.0, 59.0..=67.0]);
    let in_the_middle = spring(0.1, during(50.0..=130.0, |time| 0.15 * time.sin()), 2.0, 220.0);
    assert_left_out(&in_the_middle, Drive, [35.0..=50.0, 129.0..=137.0]);
}

#[test]
fn a_push_is_left_out_and_the_fit_does_not_join_across_it() {
    let at_rest = spring(0.8, during(30.0..=30.6, |_| 2.5), 2.0, 60.0);
    assert_left_out(&at_rest, Push, [27.0..=30.0, 30.5..=33.0]);
    let on_its_way = spring(0.1, during(40.0..=40.4, |_| 4.0), 2.0, 140.0);
    assert_left_out(&on_its_way, Push, [35.0..=40.0, 40.3..=44.0]);

    let log = noisy(&on_its_way, 0.002, 0.0, &mut StdRng::seed_from_u64(0));
    let run = prepared(setup(2), std::slice::from_ref(&log)).remove(0);
    assert!(run.breaks.len() == 1 && !run.joins(run.breaks[0]) && run.free_motions().len() == 2);
    let fit = learn(&setup(2), &[log]).unwrap();
    assert!((fit.identified.field.function().values(&[1.0, 1.0])[1] + 1.1).abs() < 0.005);
    assert!(fit.identified.noise.iter().all(|&noise| noise < 0.0025));
}

#[test]
fn what_does_not_come_back_is_kept() {
    assert_whole(&spring(0.08, |time| -0.12 * time.sin(), 1.5, 150.0));
    assert_whole(&spring(0.1, during(60.0..=200.0, |time| 0.15 * time.sin()), 2.0, 200.0));
    assert_whole(&spring(0.8, during(30.0..=60.0, |_| 1.5), 2.0, 60.0));
}

#[test]
fn an_experiment_loses_its_padding_but_no_push() {
    let pushed = spring(0.8, during(30.0..=30.6, |_| 2.5), 2.0, 60.0);
    let padded = map(&pushed, |time, _, value| if time > 31.0 { 0.0 } else { value });
    let request = Experiment { start: vec![2.0, 0.0], dt: DT, horizon: 60.0, seed: 0 };
    let batch = [&pushed, &padded].map(|samples| Recording {
        samples,
        absent: &[],
        request: Some(&request),
    });
    let mut dataset = Dataset::new(setup(2)).unwrap();
    dataset.add(&batch, None).unwrap();
    let [whole, cut] = dataset.runs() else { panic!("a run for each") };
    assert!(whole.left_out.is_empty() && !whole.cut_short);
    assert!(cut.left_out[0].kind == Padding && cut.cut_short);
}

#[test]
fn clipped_readings_are_left_out_and_the_limit_is_recorded() {
    let free = simulate(&|_, x| vec![x[1], -x[0] - 0.12 * x[1]], &[0.0, 2.2], 0.1, 60.0);
    let log = map(&free, |_, i, value| if i == 0 { value.min(1.0) } else { value });
    for (run, words) in measured(&log) {
        let is_it =
            |kind| matches!(kind, Clipped { state: 0, limit } if (limit - 1.0).abs() < 0.02);
        let all = run.left_out.iter().all(|omission| is_it(omission.kind));
        assert!(all && run.left_out.len() == 2, "{words}: {:?}", run.left_out);
        assert!(
            run.breaks.len() == 2 && run.free_motions().len() == 1 && run.final_clip().is_none()
        );
    }
    let fit = learn(&setup(2), &[noisy(&log, 0.002, 0.0, &mut StdRng::seed_from_u64(0))]).unwrap();
    assert!((fit.identified.field.function().values(&[0.9, 1.0])[1] + 1.02).abs() < 0.005);
}

#[test]
fn runs_that_go_into_a_clip_show_it_together() {
    let log = |start: f64| {
        let run = simulate(&|_, x| vec![(x[0] * (x[0] - 1.0)).min(0.3)], &[start], 0.1, 6.0);
        noisy(
            &map(&run, |_, _, x| x.min(2.0)),
            0.002,
            0.0,
            &mut StdRng::seed_from_u64(start.to_bits()),
        )
    };
    let runs =
        prepared(Setup { guess: Some(vec![0.0]), ..setup(1) }, &[0.5, 1.2, 1.5, 2.5].map(log));
    let stuck: Vec<bool> = runs.iter().map(|run| run.final_clip().is_some()).collect();
    assert_eq!(stuck, [false, true, true, true]);
}

#[test]
fn a_state_that_rests_on_its_bound_is_not_clipped() {
    let log =
        |start: f64| map(&simulate(&|_, _| vec![-0.2], &[start], 0.1, 14.0), |_, _, x| x.max(0.0));
    for guess in [None, Some(vec![0.0]), Some(vec![0.5])] {
        let runs = prepared(Setup { guess, ..setup(1) }, &[1.0, 1.5, 2.0].map(log));
        assert!(runs.iter().all(|run| run.left_out.is_empty()));
    }
}

#[test]
fn a_large_glitch_neither_blocks_thinning_nor_survives_it() {
    let free = simulate(&|_, x| vec![x[1], -x[0] - 0.1 * x[1]], &[1.0, 0.0], 1e-3, 30.0);
    let log = map(&free, |time, _, x| if (7.0005..7.0025).contains(&time) { 50.0 } else { x });
    let run = prepared(setup(2), &[log]).remove(0);
    assert!(run.samples.count() < 500 && run.samples.states().iter().all(|x| x.abs() < 1.01));
}
