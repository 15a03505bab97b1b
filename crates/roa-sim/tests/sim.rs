//! Simulation against closed forms.

use rand::SeedableRng;
use rand::rngs::StdRng;
use roa_math::Matrix;
use roa_sim::*;
use std::f64::consts::PI;

fn square(half_width: f64) -> Domain {
    Domain::from_ranges(&[[-half_width, half_width]; 2]).unwrap()
}

fn line(half_width: f64) -> Domain {
    Domain::from_ranges(&[[-half_width, half_width]]).unwrap()
}

fn spiral(decay: f64) -> impl Field {
    field(2, move |x, rate| rate.copy_from_slice(&[-decay * x[0] - x[1], x[0] - decay * x[1]]))
}

fn van_der_pol(gamma: f64) -> impl Field {
    field(2, move |x, rate| {
        rate.copy_from_slice(&[-x[1], x[0] + gamma * (x[0] * x[0] - 1.0) * x[1]])
    })
}

#[test]
fn integration_matches_a_spiral_at_irregular_and_negative_times() {
    let times = [-3.0, -2.99, -1.0, 0.3, 7.0];
    let run = integrate(&spiral(0.2), &square(2.0), &[1.0, 0.0], &times, AtFace::Stop).unwrap();
    assert_eq!((run.ending, run.trajectory.times()), (Ending::Completed, &times[..]));
    for (time, state) in run.trajectory.samples() {
        let (elapsed, radius) = (time + 3.0, (-0.2 * (time + 3.0)).exp());
        assert!(
            (state[0] - radius * elapsed.cos()).hypot(state[1] - radius * elapsed.sin()) < 1e-7
        );
    }
}

#[test]
fn escape_blow_up_and_nan_are_outcomes() {
    let times = regular_times(0.1, 3.0);
    let run =
        |field: &dyn Field, at_face| integrate(field, &line(2.9), &[1.0], &times, at_face).unwrap();
    // x = 1 / (1 - t) passes 2.9 between 0.6 and 0.7.
    let blow_up = field(1, |x, rate| rate[0] = x[0] * x[0]);
    let stopped = run(&blow_up, AtFace::Stop);
    assert_eq!((stopped.ending, stopped.trajectory.count()), (Ending::Escaped, 8));
    assert_eq!(run(&blow_up, AtFace::Continue).ending, Ending::Diverged);
    assert_eq!(
        run(&field(1, |x, rate| rate[0] = x[0].ln() - 1.0), AtFace::Stop).ending,
        Ending::Diverged
    );
    assert_eq!(run(&field(1, |_, rate| rate[0] = f64::NAN), AtFace::Stop).trajectory.count(), 1);
}

#[test]
fn a_stiff_run_follows_its_slow_mode() {
    let stiff = field(2, |x, rate| rate.copy_from_slice(&[-x[0], 1e8 * (x[0] - x[1])]));
    let run = integrate(&stiff, &square(2.0), &[1.0, -1.0], &regular_times(0.5, 5.0), AtFace::Stop)
        .unwrap();
    assert_eq!(run.ending, Ending::Completed);
    for (time, state) in run.trajectory.samples().skip(1) {
        assert!((state[1] - (-time).exp()).abs() < 1e-6, "{state:?} at {time}");
    }
}

#[test]
fn every_kind_of_blow_up_is_told_from_a_solver_that_gives_up() {
    let ending = |rate: fn(f64) -> f64| {
        let (field, times) =
            (field(1, move |x, out| out[0] = rate(x[0])), regular_times(0.1, 300.0));
        integrate(&field, &line(2.0), &[1.0], &times, AtFace::Continue).unwrap().ending
    };
    for rate in [|x| x, |x: f64| x.powi(9), f64::exp, |x: f64| -1.0 - x.sqrt()] {
        assert_eq!(ending(rate), Ending::Diverged);
    }
    // Dry friction comes to rest, and then chatters.
    assert_eq!(ending(|x| -x.signum()), Ending::Stalled);
    let rig = Simulator::new(field(1, |x, rate| rate[0] = -x[0].signum()), line(2.0), &[]);
    let experiment = Experiment { start: vec![1.0], dt: 0.25, horizon: 300.0, seed: 0 };
    assert!(matches!(rig.run(&experiment), Err(TrajectoryError::Stalled { .. })));
}

#[test]
fn a_run_of_millions_of_steps_keeps_its_amplitude_and_phase() {
    let times = regular_times(1e4, 2e5);
    let run = integrate(&spiral(1e-6), &square(2.0), &[1.0, 0.0], &times, AtFace::Stop).unwrap();
    assert_eq!((run.ending, run.trajectory.count()), (Ending::Completed, 21));
    for (time, state) in run.trajectory.samples() {
        let radius = (-1e-6 * time).exp();
        assert!((state[0] - radius * time.cos()).hypot(state[1] - radius * time.sin()) < 1e-3);
    }
}

#[test]
fn a_relaxation_oscillator_keeps_the_period_of_its_slow_branches() {
    let stiff = field(2, |x, rate| {
        rate.copy_from_slice(&[x[1], 1e5 * ((1.0 - x[0] * x[0]) * x[1] - x[0])])
    });
    let times = regular_times(0.001, 10.0);
    let run = integrate(&stiff, &square(3.0), &[2.0, 0.0], &times, AtFace::Continue).unwrap();
    assert_eq!(run.ending, Ending::Completed);
    let signs: Vec<bool> = run.trajectory.component(0).iter().map(|x| *x > 0.0).collect();
    let jumps: Vec<usize> = (1..signs.len()).filter(|&at| signs[at] != signs[at - 1]).collect();
    // Dorodnitsyn's expansion of the period.
    let period = 3.0 - 2.0 * 2f64.ln() + 7.014 * 1e5f64.powf(-2.0 / 3.0);
    assert!((times[jumps[10]] - times[jumps[0]] - 5.0 * period).abs() < 0.003);
}

#[test]
fn rays_find_an_edge_of_any_size_and_stop_at_the_ranges() {
    let (domain, centre) = (square(2.0), [1.0, 0.0]);
    let rays = Rays::through(&domain, &centre, &[5.0, 0.0, 0.9, 0.0, 1.0, -0.1, 1.0, 0.0]);
    for (radius, expected) in [(1.5, [1.0, 0.5, 0.75]), (3e-9, [3e-9, 1e-9, 1.5e-9])] {
        let near = |state: &[f64]| (state[0] - 1.0).hypot(state[1]) <= radius;
        let shares = rays.edge(|states| states.chunks(2).map(near).collect());
        assert!((0..3).all(|ray| (shares[ray] / expected[ray] - 1.0).abs() < 1e-5), "{shares:?}");
        assert_eq!(rays.at(&shares)[6..], centre);
    }
}

#[test]
fn rollouts_measure_the_area_inside_van_der_pols_cycle() {
    let domain = Domain::from_ranges(&[[-3.0, 3.0], [-6.0, 6.0]]).unwrap();
    let target = Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.1);
    let returned = Rollouts::new(&domain, &target, 100.0)
        .returned(&van_der_pol(3.0), &domain.quasi_random(1 << 16, 1));
    let area = domain.volume() * returned.iter().filter(|&&inside| inside).count() as f64 / 65536.0;
    assert!((area - 20.491).abs() < 0.04, "{area}");
}

#[test]
fn rollouts_tell_the_fates_apart() {
    let target = Ellipsoid::ball(&[1.0], &[1.0], 0.01);
    let wells =
        field(1, |x, rate| rate[0] = if x[0] > 1.5 { f64::NAN } else { x[0] - x[0].powi(3) });
    let results = Rollouts::new(&line(2.0), &target, 100.0).run(&wells, &[0.1, -0.1, 1.7, 2.5]);
    let fates: Vec<Fate> = results.iter().map(|rollout| rollout.fate).collect();
    assert_eq!(fates, [Fate::Returned, Fate::Settled, Fate::Failed, Fate::Escaped]);
}

#[test]
fn rollouts_see_an_excursion_between_steps() {
    let (domain, target) = (square(1.0), Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.01));
    let rollouts = Rollouts::new(&domain, &target, 7.0);
    for (radius, fate) in [(0.9998, Fate::Undecided), (1.0002, Fate::Escaped)] {
        assert_eq!(rollouts.run(&spiral(0.0), &[0.6 * radius, 0.8 * radius])[0].fate, fate);
    }
}

#[test]
fn a_rollout_is_the_same_alone_and_among_others() {
    let domain = Domain::new(vec![Axis::turn(-PI, PI), Axis::new(-3.0, 3.0)]).unwrap();
    let pendulum = field(2, |x, rate| {
        let wall = if x[1] > 2.9 { f64::NAN } else { 0.0 };
        rate.copy_from_slice(&[x[1] + wall, -0.8 * x[1] - 3.0 * (2.0 * x[0]).sin()]);
    });
    let target = Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.2);
    let rollouts =
        Rollouts { tolerance: 1e-4, max_steps: 60, ..Rollouts::new(&domain, &target, 30.0) };
    let starts = square(3.2).quasi_random(700, 0);
    let (results, ends) = rollouts.run_with_ends(&pendulum, &starts);
    for fate in [Fate::Returned, Fate::Escaped, Fate::Settled, Fate::Undecided, Fate::Failed] {
        assert!(results.iter().any(|rollout| rollout.fate == fate), "{fate:?}");
    }
    for ((start, result), end) in starts.chunks(2).zip(results).zip(ends.chunks(2)) {
        assert_eq!(rollouts.run_with_ends(&pendulum, start), (vec![result], end.to_vec()));
    }
}

#[test]
fn a_rollouts_time_and_cost_have_their_closed_forms() {
    let target = Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.1);
    let domain = square(2.0);
    let rollouts = Rollouts { tolerance: 1e-11, ..Rollouts::new(&domain, &target, 100.0) };
    let Rollout { time, cost, .. } = rollouts.run(&spiral(0.5), &[0.6, 0.8])[0];
    // The squared radius is exp(-t).
    assert!((0.0..0.1).contains(&(time - 100f64.ln())), "{time}");
    assert!((cost - (1.0 - (-time).exp())).abs() < 1e-3, "{cost}");
}

#[test]
fn rollout_error_follows_the_tolerance() {
    let (domain, target) = (square(2.0), Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.0));
    for tolerance in [1e-4, 1e-6, 1e-8] {
        let rollouts = Rollouts { tolerance, ..Rollouts::new(&domain, &target, 10.0) };
        let (_, end) = rollouts.run_with_ends(&spiral(0.0), &[1.0, 0.0]);
        assert!((end[0] - 10f64.cos()).hypot(end[1] - 10f64.sin()) < 30.0 * tolerance);
    }
}

#[test]
fn the_simulator_adds_the_noise_asked_for_and_repeats_itself() {
    let simulator = Simulator::new(spiral(1.0), square(1.0), &[0.1, 0.3]).with_jitter(0.5);
    let experiment = Experiment { start: vec![0.0; 2], dt: 0.01, horizon: 100.0, seed: 3 };
    let run = simulator.run(&experiment).unwrap();
    assert_eq!(run, simulator.run(&experiment).unwrap());
    assert!((run.times()[1] - 0.01).abs() > 1e-9);
    for (state, noise) in [(0, 0.1), (1, 0.3)] {
        let variance =
            run.component(state).iter().map(|value| value * value).sum::<f64>() / 10_001.0;
        assert!((variance.sqrt() / noise - 1.0).abs() < 0.03);
    }
}

#[test]
fn an_equilibrium_is_refined_and_linearised_in_any_units() {
    for unit in [1e-6, 1.0, 1e6] {
        let pendulum = field(2, |x, rate| {
            rate.copy_from_slice(&[x[1] / unit, unit * (0.5 - x[0].sin()) - x[1]])
        });
        let domain = Domain::from_ranges(&[[-2.0, 2.0], [-unit, unit]]).unwrap();
        let rest = find_equilibrium(&pendulum, &domain, &[0.0, 0.3 * unit]).unwrap();
        assert!((rest[0] - 0.5f64.asin()).abs() < 1e-14 && rest[1].abs() < 1e-14 * unit);
        let linear = Linearisation::new(&pendulum, &domain, &rest).unwrap();
        assert!((linear.decay_rate() - 0.5).abs() < 1e-8);
    }
    assert_eq!(
        find_equilibrium(&field(1, |x, rate| rate[0] = 1.0 + x[0] * x[0]), &line(1.0), &[0.5]),
        None
    );
}

#[test]
fn the_lyapunov_equation_has_its_closed_form() {
    let linear = Linearisation::new(&van_der_pol(1.0), &square(3.0), &[0.0; 2]).unwrap();
    let matrix = linear.lyapunov_matrix(&Matrix::identity(2)).unwrap();
    assert!(matrix.entries().iter().zip([1.5, -0.5, -0.5, 1.0]).all(|(a, b)| (a - b).abs() < 1e-8));
    assert!(
        Linearisation::new(&spiral(0.0), &square(1.0), &[0.0; 2])
            .unwrap()
            .natural_matrix()
            .is_none()
    );
}

#[test]
fn an_ellipsoid_has_the_volume_that_sampling_finds() {
    let domain = Domain::from_ranges(&[[-2.0, 2.0]; 3]).unwrap();
    let matrix = Matrix::new(3, 3, vec![2.0, 0.5, 0.0, 0.5, 1.0, -0.3, 0.0, -0.3, 3.0]);
    let ellipsoid = Ellipsoid::new(&[0.1, 0.0, -0.2], matrix, 2.0).unwrap();
    let share = |points: Vec<f64>, level| {
        points.chunks(3).filter(|x| ellipsoid.value(&domain, x) <= level).count() as f64 / 50_000.0
    };
    assert!(
        (share(domain.quasi_random(50_000, 0), 2.0) * domain.volume() / ellipsoid.volume() - 1.0)
            .abs()
            < 0.01
    );
    assert!(
        (share(ellipsoid.uniform(50_000, &mut StdRng::seed_from_u64(0)), 0.5) - 0.125).abs()
            < 0.005
    );
}
