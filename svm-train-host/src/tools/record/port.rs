//! A serial port's bytes as lines.

use crate::diagnostics::{Error, Result};
use serialport::SerialPort;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(100);
/// At a wrong speed, a line may never end.
const MOST_LINE_BYTES: usize = 4096;

pub struct Line {
    pub text: Vec<u8>,
    pub arrived: Instant,
    /// False if the device may have been in the middle of it when the port opened.
    pub seen_from_start: bool,
}

pub struct Port {
    port: Box<dyn SerialPort>,
    unfinished: Vec<u8>,
    last_line: Vec<u8>,
    seen_from_start: bool,
    after_return: bool,
    last_byte: Instant,
}

impl Port {
    pub fn open(name: &str, baud: u32) -> Result<Self> {
        let opened = serialport::new(name, baud).timeout(POLL).open();
        let mut port = opened.map_err(|cause| cannot_open(name, &cause))?;
        // USB devices wait for this before they send. Ports without the line refuse it.
        let _ = port.write_data_terminal_ready(true);
        Ok(Self {
            port,
            unfinished: Vec::new(),
            last_line: Vec::new(),
            seen_from_start: false,
            after_return: false,
            last_byte: Instant::now(),
        })
    }

    /// The lines that end within a short wait; `None` once the port is gone.
    pub fn lines(&mut self) -> Option<Vec<Line>> {
        let (mut bytes, mut lines) = ([0; 1 << 14], Vec::new());
        match self.port.read(&mut bytes).map_err(|error| error.kind()) {
            Err(ErrorKind::TimedOut) => self.seen_from_start |= self.unfinished.is_empty(),
            Err(ErrorKind::Interrupted) => {}
            Ok(0) | Err(_) => return None,
            Ok(count) => {
                self.last_byte = Instant::now();
                lines.extend(bytes[..count].iter().filter_map(|&byte| self.push(byte)));
            }
        }
        Some(lines)
    }

    /// A line ends at LF, at CR, or at any number of CRs and one LF.
    fn push(&mut self, byte: u8) -> Option<Line> {
        let after_return = std::mem::replace(&mut self.after_return, byte == b'\r');
        if !matches!(byte, b'\r' | b'\n') {
            if self.unfinished.len() < MOST_LINE_BYTES {
                self.unfinished.push(byte);
            } else {
                // Marks it as damaged, whatever its start looks like.
                self.unfinished[MOST_LINE_BYTES - 1] = 0xFF;
            }
            return None;
        } else if after_return {
            return None;
        } else if !self.unfinished.is_empty() {
            self.last_line.clone_from(&self.unfinished);
        }
        Some(Line {
            text: std::mem::take(&mut self.unfinished),
            arrived: self.last_byte,
            seen_from_start: std::mem::replace(&mut self.seen_from_start, true),
        })
    }

    pub fn silence(&self) -> Duration {
        self.last_byte.elapsed()
    }

    /// The start of a line whose end has not come.
    pub fn unfinished(&self) -> Option<&[u8]> {
        Some(&self.unfinished[..]).filter(|text| !text.is_empty())
    }

    pub fn last_heard(&self) -> Option<&[u8]> {
        Some(&self.last_line[..]).filter(|text| !text.is_empty()).or(self.unfinished())
    }
}

fn cannot_open(name: &str, cause: &serialport::Error) -> Error {
    let advice = advice(cause.kind(), cfg!(windows));
    let cause = io::Error::other(format!("cannot open this port ({cause}): {advice}"));
    Error::Io { path: name.into(), cause }
}

fn advice(kind: serialport::ErrorKind, on_windows: bool) -> String {
    match kind {
        serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
            "on Linux, join the group that owns it, often dialout".into()
        }
        serialport::ErrorKind::Io(ErrorKind::NotFound) => known_ports(),
        // Windows reports a missing port and a busy one alike; elsewhere this means busy.
        serialport::ErrorKind::NoDevice if on_windows => {
            format!("it is missing, or a serial monitor has it open; {}", known_ports())
        }
        _ => "check that it is a serial port, and close any serial monitor that has it open".into(),
    }
}

fn known_ports() -> String {
    // `serialport` panics on a Linux without this folder, as in some containers.
    let can_list = !cfg!(target_os = "linux") || std::path::Path::new("/sys/class/tty").is_dir();
    let ports = can_list.then(serialport::available_ports).into_iter().flatten().flatten();
    let mut names: Vec<_> = ports.map(|port| port.port_name).collect();
    names.sort();
    if names.is_empty() {
        "no serial port was found; check the cable".into()
    } else {
        format!("this computer has {}", names.join(", "))
    }
}

#[cfg(test)]
#[test]
fn a_port_that_windows_cannot_find_gets_the_list_of_ports() {
    let lists_ports =
        |on_windows| advice(serialport::ErrorKind::NoDevice, on_windows).ends_with(&known_ports());
    assert!(lists_ports(true) && !lists_ports(false));
}
