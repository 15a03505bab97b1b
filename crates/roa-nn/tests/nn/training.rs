use std::sync::atomic::{AtomicUsize, Ordering};

use roa_nn::{
    Adam, Evaluation, History, Loss, Network, Observer, Optimiser, Termination, UNOBSERVED, train,
};

use crate::{random_batch, random_network};

fn fit(chain: &[Optimiser], observer: &dyn Observer) -> (Network, History) {
    let points = random_batch(2000, 0);
    let loss = Loss::mean(1000, |tape| {
        let x = tape.read(&points, 2);
        (tape.network(0, &x)[0] - x[0] * x[1]).square()
    });
    let mut networks = [random_network(&[2, 12, 1], 1)];
    let history = train(&mut networks, &[loss.in_batches_of(600)], chain, 2, observer);
    let [network] = networks;
    (network, history)
}

const CHAIN: [Optimiser; 2] =
    [Optimiser::Adam { steps: 200, rate: 0.02, anneal: true }, Optimiser::Lbfgs { steps: 200 }];

#[test]
fn lbfgs_finishes_what_adam_starts() {
    let (network, History { losses, stop }) = fit(&CHAIN, UNOBSERVED);
    assert_eq!(stop, Termination::Finished);
    assert!(losses[199] < 0.1 * losses[0] && losses[losses.len() - 1] < 0.05 * losses[199]);
    assert!(losses[200..].is_sorted_by(|earlier, later| later < earlier));
    assert!((network.values(&[0.5, -0.6])[0] + 0.3).abs() < 0.005);
}

#[test]
fn adam_keeps_its_moments_between_calls() {
    let bowl = |x: &[f32]| Evaluation { loss: (x[0] * x[0]).into(), gradient: vec![2.0 * x[0]] };
    let (mut adam, mut x) = (Adam::new(1, [0.5, 0.75]), [1.0]);
    for rate in [0.5, 0.1] {
        adam.minimise(&mut x, [rate].into_iter(), UNOBSERVED, bowl);
    }
    // The slopes are 2 and then 1, so the corrected moments are 4/3 and 16/7.
    assert!((x[0] - (0.5 - 0.1 * (4.0 / 3.0) / (16f32 / 7.0).sqrt())).abs() < 1e-6);
}

#[test]
fn threads_do_not_change_the_result() {
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| fit(&CHAIN, UNOBSERVED))
    });
    assert_eq!(one, three);
}

/// Cancels once it has been asked this often.
struct Countdown(AtomicUsize);

impl Observer for Countdown {
    fn cancelled(&self) -> bool {
        self.0.fetch_sub(1, Ordering::Relaxed) <= 1
    }
}

#[test]
fn the_observer_can_cancel_either_optimiser() {
    for last in [5, 205] {
        let (_, history) = fit(&CHAIN, &Countdown(AtomicUsize::new(last)));
        assert_eq!((history.losses.len(), history.stop), (last, Termination::Cancelled));
    }
}

#[test]
fn a_loss_that_stops_being_finite_leaves_the_last_good_weights() {
    let loss = Loss::mean(1, |tape| (tape.network_at(0, &[0.0])[0] + 1.0).sqrt());
    let mut networks = [random_network(&[1, 1], 0)];
    let chain = [Optimiser::Adam { steps: 100, rate: 0.1, anneal: false }];
    assert_eq!(train(&mut networks, &[loss], &chain, 0, UNOBSERVED).stop, Termination::NotFinite);
    assert!((-1.0..-0.8).contains(&networks[0].values(&[0.0])[0]));
}
