//! A scratch folder in which to run the program.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// x' = -x + x^3, whose region is (-1, 1).
pub const CUBIC: &str = "[[state]]\nname = \"x\"\nrange = [-2, 2]\nequilibrium = 0\nrate = \"-x + x^3\"\n\
    [experiments]\nbudget = 10\ndt = 0.1\nhorizon = 8\nnoise = 0.005\n";

pub fn python() -> String {
    std::env::var("ROA_PYTHON").unwrap_or_else(|_| "python3".into())
}

pub struct Bench(tempfile::TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Bench {
    /// With `cubic.toml`, the same without its rate as `unknown.toml`, and `simulator.py`.
    pub fn new() -> Self {
        let bench = Self(tempfile::tempdir().unwrap());
        bench.write("cubic.toml", CUBIC);
        bench.write("unknown.toml", &CUBIC.replace("rate =", "# rate ="));
        bench.write("simulator.py", include_str!("simulator.py"));
        bench.write("calls", "");
        bench
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The text of each file in a folder.
    pub fn files(&self, folder: &str) -> BTreeMap<String, String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name().into_string().unwrap());
        names.map(|name| (name.clone(), self.read(&format!("{folder}/{name}")))).collect()
    }

    /// The requests that the simulator has had.
    pub fn calls(&self) -> Vec<String> {
        self.read("calls").lines().map(str::to_owned).collect()
    }

    /// Starts roa. Words such as `FAULT=hang` set its environment, and `SIM` is the simulator.
    pub fn start(&self, line: &str) -> Child {
        self.start_under(&[], line)
    }

    /// The same, with a launcher's words before it.
    pub fn start_under(&self, launcher: &[&str], line: &str) -> Child {
        let words = [launcher, &[env!("CARGO_BIN_EXE_roa")]].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        for word in line.split_whitespace() {
            match word.split_once('=') {
                Some((key, value)) => command.env(key, value),
                None if word == "SIM" => {
                    command.args(["--", &python(), "-S", "simulator.py", "calls"])
                }
                None => command.arg(word),
            };
        }
        command.current_dir(self.0.path()).stdin(Stdio::null());
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(self.start(line))
    }

    pub fn wait_for(&self, name: &str) {
        wait_until(|| self.path(name).exists());
    }

    /// Whether the process that the simulator started has ended, even if nobody has reaped it.
    pub fn helper_is_gone(&self) -> bool {
        let id = self.read("helper.pid");
        let listed = |program, words: &[&str]| Command::new(program).args(words).output().unwrap();
        if cfg!(windows) {
            !listed("tasklist", &["/nh", "/fo", "csv", "/fi", &format!("pid eq {id}")])
                .stdout
                .starts_with(b"\"")
        } else {
            matches!(listed("ps", &["-o", "stat=", "-p", &id]).stdout.first(), None | Some(b'Z'))
        }
    }

    /// Writes a log of the cubic from `start`, until it leaves the range.
    pub fn log(&self, name: &str, start: f64) {
        let row = |sample: i32| {
            let time = 0.1 * f64::from(sample);
            (
                time,
                start
                    / (start * start + (1.0 - start * start) * (2.0 * time).exp()).max(0.16).sqrt(),
            )
        };
        let noise = |time: f64| 0.004 * ((time + start).sin() * 43758.5453).fract();
        let rows: Vec<_> = (0..=80).map(row).collect();
        let end = rows.iter().position(|(_, x)| x.abs() > 2.0).unwrap_or(80);
        let lines = rows[..=end]
            .iter()
            .map(|(time, x)| format!("{time},{}\n", (1e4 * (x + noise(*time))).round() / 1e4));
        self.write(name, &format!("t,x\n{}", lines.collect::<String>()));
    }
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), out, err }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    /// It ran to its end, whether or not so few runs gave a region.
    #[track_caller]
    pub fn finishes(self) -> Self {
        assert!(matches!(self.code, Some(0 | 1)), "{:?}: {}{}", self.code, self.out, self.err);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        // Windows joins paths with a backslash.
        let said = self.err.replace(std::path::MAIN_SEPARATOR, "/");
        assert!(said.contains(words), "no {words:?} in: {}", self.err);
        self
    }

    /// The rows of numbers under its header.
    pub fn rows(&self) -> Vec<Vec<f64>> {
        let row = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
        self.out.lines().skip(1).map(row).collect()
    }
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(50), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[cfg(unix)]
pub fn signal(name: &str, process: &str) -> bool {
    let script = ["-c", "kill -s \"$0\" \"$1\"", name, process];
    Command::new("sh").args(script).output().unwrap().status.success()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}
