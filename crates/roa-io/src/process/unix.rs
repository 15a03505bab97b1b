//! A program and its descendants as a process group, which a guard ends if roa cannot.

use super::{GRACE, Pipes, within_grace};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process_group, test_kill_process_group, waitid,
};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

/// Waits for its input to close, and then ends the group `$1` with `$2` seconds of grace.
const GUARD: &str =
    "trap '' HUP INT QUIT TERM; read _; kill -TERM -$1; kill -CONT -$1; sleep $2; kill -KILL -$1";

pub(super) struct Group {
    /// The program leads the group, so a launcher that makes itself a leader does not leave it.
    leader: Child,
    /// It is a member, so it is stopped with any other that uses the terminal.
    guard: Guard,
}

impl Group {
    pub fn spawn(mut command: Command) -> io::Result<(Self, Pipes)> {
        let mut leader = command.process_group(0).spawn()?;
        let id = Pid::from_child(&leader);
        // It waits for its guard, whose start would hang if the group were stopped in the middle.
        let _ = kill_process_group(id, Signal::STOP);
        let guard = Guard::spawn(id, Some(id)).inspect_err(|_| drop(kill(&mut leader)))?;
        let _ = kill_process_group(id, Signal::CONT);
        let pipes = (leader.stdin.take(), leader.stdout.take(), leader.stderr.take());
        Ok((Self { leader, guard }, pipes))
    }

    /// How the program itself ended, if it has.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.leader.try_wait()
    }

    /// Whether the system has stopped the group for using the terminal from the background.
    pub fn wants_terminal(&self) -> bool {
        let guard = WaitId::Pid(Pid::from_child(&self.guard.0));
        let stop = waitid(guard, WaitIdOptions::STOPPED | WaitIdOptions::NOHANG).ok().flatten();
        let signal = stop.and_then(|stop| stop.stopping_signal());
        [Signal::TTIN, Signal::TTOU].iter().any(|asked| signal == Some(asked.as_raw()))
    }

    /// Ends whatever is left. It asks first, so that a launcher such as `srun` can cancel its job.
    pub fn end(self) -> io::Result<()> {
        let Self { mut leader, guard } = self;
        let id = Pid::from_child(&leader);
        // A guard outside the group takes over, or the group could never be seen to be empty.
        let _relief = Guard::spawn(id, None);
        drop(guard);
        let _ = kill_process_group(id, Signal::TERM);
        // A member that is stopped hears nothing until it goes on.
        let _ = kill_process_group(id, Signal::CONT);
        let is_empty =
            || matches!(leader.try_wait(), Ok(Some(_))) && test_kill_process_group(id).is_err();
        if within_grace(is_empty) { Ok(()) } else { kill(&mut leader) }
    }
}

/// Fails if the leader has become another user's, as under `sudo`.
fn kill(leader: &mut Child) -> io::Result<()> {
    let _ = kill_process_group(Pid::from_child(leader), Signal::KILL);
    leader.kill()?;
    leader.wait().map(drop)
}

/// A shell that reads a pipe from roa, which the system closes however roa ends.
struct Guard(Child);

impl Guard {
    /// It joins the group `within`, or else makes its own.
    fn spawn(guarded: Pid, within: Option<Pid>) -> io::Result<Self> {
        Command::new("/bin/sh")
            .args(["-c", GUARD, "guard"])
            .args([guarded.as_raw_pid().to_string(), GRACE.as_secs().to_string()])
            .process_group(Pid::as_raw(within))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .map(Self)
            .map_err(|error| io::Error::other(format!("/bin/sh cannot guard it: {error}")))
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
