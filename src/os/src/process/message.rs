//! Messages on a stream socket: eight bytes of length, then the contents.

use std::io::{self, ErrorKind, Read};
use std::os::unix::net::UnixStream;

use rustix::io::retry_on_intr;
use rustix::net::SendFlags;

/// Sends one message. A closed socket gives an error, never `SIGPIPE`.
pub fn send(socket: &UnixStream, message: &[u8]) -> io::Result<()> {
    for mut part in [&(message.len() as u64).to_le_bytes()[..], message] {
        while !part.is_empty() {
            let sent = retry_on_intr(|| rustix::net::send(socket, part, SendFlags::NOSIGNAL))?;
            part = &part[sent..];
        }
    }
    Ok(())
}

/// Waits for one message of at most `limit` bytes. Returns `None` if the other side has gone.
pub fn receive(mut socket: &UnixStream, limit: usize) -> io::Result<Option<Vec<u8>>> {
    let mut read = || {
        let mut header = [0; 8];
        socket.read_exact(&mut header)?;
        let length = u64::from_le_bytes(header);
        let Some(length) = usize::try_from(length).ok().filter(|&length| length <= limit) else {
            let reason = format!("a message of {length} bytes exceeds the limit of {limit}");
            return Err(io::Error::new(ErrorKind::InvalidData, reason));
        };
        let mut message = vec![0; length];
        socket.read_exact(&mut message)?;
        Ok(message)
    };
    match read() {
        Err(error) if is_hang_up(&error) => Ok(None),
        result => result.map(Some),
    }
}

pub(super) fn is_hang_up(error: &io::Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
}
