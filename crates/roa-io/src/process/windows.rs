//! A program and its descendants as a job object, which the system ends if roa cannot.

use super::Pipes;
use process_wrap::std::{ChildWrapper, CommandWrap, CreationFlags, JobObject, KillOnDrop};
use std::io;
use std::process::{Command, ExitStatus};

/// Keeps Ctrl-C from the program, whose death would otherwise count as a failed run.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

pub(super) struct Group(Box<dyn ChildWrapper>);

impl Group {
    pub fn spawn(command: Command) -> io::Result<(Self, Pipes)> {
        let mut job = CommandWrap::from(command)
            .wrap(CreationFlags(CREATE_NEW_PROCESS_GROUP))
            .wrap(KillOnDrop)
            .wrap(JobObject)
            .spawn()?;
        let pipes = (job.stdin().take(), job.stdout().take(), job.stderr().take());
        Ok((Self(job), pipes))
    }

    /// How the program itself ended, if it has.
    pub fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }

    /// Windows stops no program for using the console.
    pub fn wants_terminal(&self) -> bool {
        false
    }

    /// Ends whatever is left. Windows has no signal that asks first.
    pub fn end(mut self) -> io::Result<()> {
        self.0.kill()
    }
}
