//! Interpolants against closed forms and finite differences.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;
use roa_interp::{InterpError, Interpolant, Kernel};

fn grid(count: usize, step: f64) -> Vec<f64> {
    (0..count).map(|sample| sample as f64 * step).collect()
}

/// A damped oscillation and its derivative.
fn ring(time: f64) -> (f64, f64) {
    let (size, (sin, cos)) = (2.0 * (-0.8 * time).exp(), (4.0 * time).sin_cos());
    (size * cos, -size * (0.8 * cos + 4.0 * sin))
}

fn sample(times: &[f64], truth: impl Fn(f64) -> (f64, f64), noise: f64, seed: u64) -> Vec<f64> {
    let mut random = StdRng::seed_from_u64(seed);
    times
        .iter()
        .map(|&time| truth(time).0 + noise * random.sample::<f64, _>(StandardNormal))
        .collect()
}

#[track_caller]
fn assert_slopes(curve: &Interpolant, times: &[f64], truth: impl Fn(f64) -> (f64, f64), rms: f64) {
    let squares = times.iter().map(|&time| (curve.derivative(time) - truth(time).1).powi(2));
    let error = (squares.sum::<f64>() / times.len() as f64).sqrt();
    assert!(error < rms, "error {error} with {:?}", curve.kernel());
}

#[test]
fn noise_is_found_and_derivatives_beat_differences() {
    let times = grid(200, 0.05);
    let runs: Vec<_> = (0..30).map(|seed| (&times, sample(&times, ring, 0.05, seed))).collect();
    let kernel = Kernel::select(&runs).unwrap();
    assert!((kernel.noise() / 0.05 - 1.0).abs() < 0.06, "{kernel:?}");
    for (_, values) in &runs[..5] {
        // Central differences are off by 0.7.
        assert_slopes(&Interpolant::fit(&times, values, &kernel).unwrap(), &times, ring, 0.2);
    }
}

#[test]
fn a_long_rest_neither_blurs_the_transient_nor_stays_noisy() {
    let times = grid(50_000, 0.05);
    let curve = Interpolant::new(&times, &sample(&times, ring, 0.05, 1)).unwrap();
    assert_slopes(&curve, &times[..100], ring, 0.3);
    assert_slopes(&curve, &times[200..], ring, 0.03);
}

#[test]
fn exact_samples_give_exact_slopes() {
    for (count, step, error) in [(200, 0.05, 1e-3), (5000, 0.002, 1e-3), (40, 0.2, 0.05)] {
        let times = grid(count, step);
        let curve = Interpolant::new(&times, &sample(&times, ring, 0.0, 0)).unwrap();
        assert_slopes(&curve, &times, ring, error);
    }
}

#[test]
fn units_and_offsets_change_nothing() {
    let times = grid(200, 0.0625);
    let values = sample(&times, ring, 0.05, 2);
    let plain = Interpolant::new(&times, &values).unwrap();
    for (epoch, tick, offset, unit) in
        [(1.7e9, 1.0, 1e6, 1e-3), (-5.0, 1e-6, 0.0, 1e200), (0.0, 1e9, 0.0, 1e-200)]
    {
        let moved: Vec<f64> = times.iter().map(|time| epoch + tick * time).collect();
        let scaled: Vec<f64> = values.iter().map(|value| offset + unit * value).collect();
        let slopes = Interpolant::new(&moved, &scaled).unwrap().derivatives(&moved);
        for (slope, expected) in slopes.iter().zip(plain.derivatives(&times)) {
            assert!((slope * tick / unit - expected).abs() < 1e-3, "{tick} {unit}");
        }
    }
}

#[test]
fn correlated_error_in_an_oversampled_log_is_noise() {
    let swing = |time: f64| ((TAU * time / 0.8).sin(), TAU / 0.8 * (TAU * time / 0.8).cos());
    let times = grid(9000, 0.001);
    let white = sample(&grid(9010, 1.0), |_| (0.0, 0.0), 0.01, 3);
    let filtered = white.windows(10).map(|taps| taps.iter().sum::<f64>() / 10.0_f64.sqrt());
    let values: Vec<f64> =
        times.iter().zip(filtered).map(|(&t, error)| swing(t).0 + error).collect();
    let curve = Interpolant::new(&times, &values).unwrap();
    assert!((curve.kernel().noise() / 0.01 - 1.0).abs() < 0.25, "{:?}", curve.kernel());
    assert_slopes(&curve, &times, swing, 0.1);
}

#[test]
fn a_ripple_on_a_steady_rotation_is_kept() {
    let spin =
        |time: f64| (50.0 * time + 0.2 * (9.0 * time).sin(), 50.0 + 1.8 * (9.0 * time).cos());
    let times = grid(20_000, 0.005);
    let curve = Interpolant::new(&times, &sample(&times, spin, 0.002, 4)).unwrap();
    assert_slopes(&curve, &times, spin, 0.05);
}

#[test]
fn encoder_counts_are_smoothed() {
    let times = grid(20_000, 0.002);
    let values: Vec<f64> = times.iter().map(|&time| (ring(time).0 / 0.01).round() * 0.01).collect();
    // Central differences are off by 1.
    assert_slopes(&Interpolant::new(&times, &values).unwrap(), &times[..4000], ring, 0.03);
}

#[test]
fn steps_may_grow_a_thousandfold() {
    let decay = |time: f64| (1.0 / (1.0 + time), -1.0 / (1.0 + time).powi(2));
    let times: Vec<f64> = (0..300).map(|sample| 0.1 * 1.03_f64.powi(sample)).collect();
    let curve = Interpolant::new(&times, &sample(&times, decay, 0.0, 0)).unwrap();
    assert_slopes(&curve, &times, decay, 0.01);
    for between in times.windows(2).map(|pair| 0.5 * (pair[0] + pair[1])) {
        assert!((curve.value(between) - decay(between).0).abs() < 2e-3, "{between}");
    }
}

#[test]
fn derivatives_are_those_of_the_values_everywhere() {
    let wave = |time: f64| ((3.0 * time).sin(), 3.0 * (3.0 * time).cos());
    for seed in 0..6 {
        let mut random = StdRng::seed_from_u64(seed);
        let mut time = 0.0;
        let mut step =
            |sample| if sample % 400 == 399 { 7.0 } else { random.random_range(0.001..0.1) };
        let times: Vec<f64> = (0..1000)
            .map(|sample| {
                time += step(sample);
                time
            })
            .collect();
        let curve = Interpolant::new(&times, &sample(&times, wave, 0.02, seed)).unwrap();
        assert_slopes(&curve, &times, wave, 0.15);
        // Simpson's rule over every cell also finds any jump between windows or at a gap.
        for from in grid(40_000, 0.002).iter().map(|time| time - 5.0) {
            let slopes = curve.derivatives(&[from, from + 0.001, from + 0.002]);
            let rise = 0.002 * (slopes[0] + 4.0 * slopes[1] + slopes[2]) / 6.0;
            assert!((curve.value(from + 0.002) - curve.value(from) - rise).abs() < 1e-5, "{from}");
        }
    }
}

#[test]
fn short_and_constant_series() {
    let single = Interpolant::new(&[3.0], &[7.0]).unwrap();
    assert_eq!(single.value_and_derivative(-1e9), (7.0, 0.0));
    let flat = Interpolant::new(&grid(500, 0.1), &[1e6; 500]).unwrap();
    assert_eq!((flat.value_and_derivative(20.05), flat.kernel().noise()), ((1e6, 0.0), 0.0));
    let line = |time: f64| (1.0 + 2.0 * time, 2.0);
    for count in 2..12 {
        let times = grid(count, 0.5);
        let curve = Interpolant::new(&times, &sample(&times, line, 0.0, 0)).unwrap();
        assert_slopes(&curve, &times, line, 0.1);
    }
}

#[test]
fn wild_series_give_finite_curves() {
    let mut random = StdRng::seed_from_u64(5);
    for _ in 0..200 {
        let (count, decades) = (random.random_range(1..150), random.random_range(0.1..8.0));
        let mut size = || 10.0_f64.powf(random.random_range(-decades..decades));
        let mut times: Vec<f64> = (0..count)
            .scan(0.0, |time, _| {
                *time += size();
                Some(*time)
            })
            .collect();
        times.dedup();
        let values: Vec<f64> = times.iter().map(|_| size().floor()).collect();
        let curve = Interpolant::new(&times, &values).unwrap();
        for time in times.iter().flat_map(|time| [*time, time * 1.01]).chain([f64::INFINITY]) {
            assert!(curve.value(time).is_finite() && curve.derivative(time).is_finite());
        }
    }
}

#[test]
fn bad_samples_are_named() {
    let error = |times: &[f64], values: &[f64]| Interpolant::new(times, values).unwrap_err();
    assert_eq!(error(&[], &[]), InterpError::Empty);
    assert_eq!(error(&[0.0], &[]), InterpError::Shape { times: 1, values: 0 });
    assert_eq!(error(&[0.0, 1.0], &[0.0, f64::NAN]), InterpError::NotFinite { sample: 1 });
    assert_eq!(error(&[1.0, 1.0], &[0.0, 0.0]), InterpError::TimeOrder { sample: 1, time: 1.0 });
}

#[test]
fn glitches_reach_neither_the_kernel_nor_the_curve() {
    let times = grid(400, 0.025);
    let mut values = sample(&times, ring, 0.02, 0);
    values.iter_mut().skip(20).step_by(37).for_each(|value| *value += 5.0);
    let kernel = Kernel::select(&[(&times, &values)]).unwrap();
    assert!((kernel.noise() / 0.02 - 1.0).abs() < 0.3, "{kernel:?}");
    assert_slopes(&Interpolant::fit(&times, &values, &kernel).unwrap(), &times, ring, 0.2);
    assert_slopes(&Interpolant::new(&times, &values).unwrap(), &times, ring, 0.2);
}
