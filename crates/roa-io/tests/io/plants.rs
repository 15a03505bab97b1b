//! The shipped plants against physics, from the positions of their masses and not from their equations.

use roa_io::{Problem, catalogue};
use roa_sim::{AtFace, Domain, field, integrate, regular_times};

type Vector = [f64; 3];

/// The plant's rates at a state and inputs, without damping.
fn undamped(name: &str) -> (Domain, impl Fn(&[f64], &[f64]) -> Vec<f64> + Sync + use<>) {
    let text = catalogue::text(name).unwrap().replace("damping = 0.1", "damping = 0");
    let problem = Problem::parse(&text, name).unwrap();
    let function = problem.equations().unwrap().function(problem.space()).unwrap();
    let rates = move |state: &[f64], inputs: &[f64]| function.values(&[state, inputs].concat());
    (problem.space().domain().clone(), rates)
}

/// Checks that `quantity` stays as it is while the state moves, under constant `inputs`.
#[track_caller]
fn assert_conserved(name: &str, start: &[f64], inputs: &[f64], quantity: impl Fn(&[f64]) -> f64) {
    let (domain, rates) = undamped(name);
    let field = field(start.len(), |state, out| out.copy_from_slice(&rates(state, inputs)));
    let run =
        integrate(&field, &domain, start, &regular_times(0.1, 1.0), AtFace::Continue).unwrap();
    assert_eq!(run.trajectory.count(), 11);
    for (time, state) in run.trajectory.samples().skip(1) {
        assert!(domain.distance(state, start) > 0.005);
        let (now, then) = (quantity(state), quantity(start));
        assert!((now - then).abs() < 1e-6 * (1.0 + then.abs()), "{name} at {time}: {now}, {then}");
    }
}

#[test]
fn the_pendulum_gains_the_work_of_its_motor() {
    let energy = |x: &[f64]| 0.5 * 0.15 * (0.5 * x[1]).powi(2) + 0.15 * 9.81 * 0.5 * x[0].cos();
    assert_conserved("pendulum", &[1.0, -1.0], &[0.2], |x| energy(x) - 0.2 * x[0]);
}

#[test]
fn the_double_pendulums_gain_the_work_of_their_motors() {
    // Two uniform rods of unit mass and length, each with an inertia of 1/12 about its middle.
    let energy = |x: &[f64]| {
        let (first, second, slow, fast) = (x[0], x[0] + x[1], x[2], x[2] + x[3]);
        let across = slow * first.cos() + 0.5 * fast * second.cos();
        let down = slow * first.sin() + 0.5 * fast * second.sin();
        let motion = (0.5 * slow).powi(2) + across * across + down * down;
        0.5 * (motion + (slow * slow + fast * fast) / 12.0) + 1.5 * first.cos() + 0.5 * second.cos()
    };
    let start = [0.7, -1.1, 0.4, 0.9];
    assert_conserved("acrobot", &start, &[0.3], |x| energy(x) - 0.3 * x[1]);
    assert_conserved("pendubot", &start, &[0.3], |x| energy(x) - 0.3 * x[0]);
    assert_conserved("double-pendulum", &start, &[0.3, -0.2], |x| {
        energy(x) - 0.3 * x[0] + 0.2 * x[1]
    });
}

#[test]
fn the_quadrotors_hover_on_their_weight() {
    for (name, rotors) in [("planar-quadrotor", 2), ("quadrotor", 4)] {
        let (domain, rates) = undamped(name);
        let thrusts = vec![0.5 * 9.81 / rotors as f64; rotors];
        assert!(rates(&domain.middle(), &thrusts).iter().all(|rate| rate.abs() < 1e-12));
    }
}

#[test]
fn the_planar_quadrotor_keeps_its_energy_and_turns_away_from_the_stronger_rotor() {
    let energy =
        |x: &[f64]| 0.25 * (x[3] * x[3] + x[4] * x[4]) + 0.002 * x[5] * x[5] + 4.905 * x[1];
    assert_conserved("planar-quadrotor", &[0.0, 0.0, 0.3, 1.0, 2.0, 0.5], &[0.0; 2], energy);
    // Lying on its left side, it is pushed to the left.
    let rates =
        undamped("planar-quadrotor").1(&[0.0, 0.0, 90f64.to_radians(), 0.0, 0.0, 0.0], &[1.0, 0.0]);
    assert!(rates[3..].iter().zip([-2.0, -9.81, 62.5]).all(|(a, b)| (a - b).abs() < 1e-12));
}

/// A vector of the quadrotor's body, in the world.
fn turned(state: &[f64], mut vector: Vector) -> Vector {
    for axis in 0..3 {
        let ((sin, cos), i, j) = (state[3 + axis].sin_cos(), (axis + 1) % 3, (axis + 2) % 3);
        (vector[i], vector[j]) =
            (cos * vector[i] - sin * vector[j], sin * vector[i] + cos * vector[j]);
    }
    vector
}

#[test]
fn the_quadrotor_keeps_its_energy_and_angular_momentum_and_thrusts_along_its_axis() {
    let start = [0.0, 0.0, 0.0, 0.3, -0.2, 0.5, 1.0, -1.0, 2.0, 0.6, -0.4, 0.9];
    let momentum = |x: &[f64]| [0.005 * x[9], 0.005 * x[10], 0.009 * x[11]];
    let energy = |x: &[f64]| {
        let parts = (0..3).map(|i| 0.5 * x[6 + i].powi(2) + momentum(x)[i] * x[9 + i]);
        0.5 * parts.sum::<f64>() + 4.905 * x[2]
    };
    assert_conserved("quadrotor", &start, &[0.0; 4], energy);
    for axis in 0..3 {
        assert_conserved("quadrotor", &start, &[1.0; 4], |x| 100.0 * turned(x, momentum(x))[axis]);
    }

    let rates = undamped("quadrotor").1;
    let (idle, front) = (rates(&start, &[0.0; 4]), rates(&start, &[1.0, 0.0, 0.0, 0.0]));
    let expected = [turned(&start, [0.0, 0.0, 2.0]), [0.0, -0.225 / 0.005, 0.04 / 0.009]].concat();
    assert!((6..12).all(|i| (front[i] - idle[i] - expected[i - 6]).abs() < 1e-12));
}
