//! The files in `problems/`, built in. Read them through `roa_io::catalogue`.

macro_rules! problems {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("problems/", $name, ".toml")))),*] };
}

/// Each problem's name, and the text of its file.
pub const PROBLEMS: &[(&str, &str)] = problems![
    "acrobot",
    "cubic",
    "degenerate",
    "double-pendulum",
    "gruene",
    "hahn",
    "hauser-lai",
    "no-polynomial",
    "parrilo",
    "pendubot",
    "pendulum",
    "planar-quadrotor",
    "quadrotor",
    "saturated-pendulum",
    "shifted-cubic",
    "three-machines",
    "two-machine",
    "two-saddles",
    "van-der-pol-1",
    "van-der-pol",
    "wells",
];
