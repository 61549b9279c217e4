//! Cuts a connection's bytes into messages.

use bytes::{Buf, Bytes, BytesMut};

/// More digits than a length can have.
const MAX_DIGITS: usize = 18;

pub enum Frame {
    Whole(Bytes),
    /// As much as is kept of it, and what is wrong.
    Bad(Bytes, String),
}

pub struct Frames {
    pub buffer: BytesMut,
    /// Without one, each message follows its length.
    separator: Option<Vec<u8>>,
    limit: usize,
    /// How much of the buffer holds no separator.
    searched: usize,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Reading,
    /// The rest of a message that is too long, up to its separator or of this length.
    Skipping(usize),
    /// There is no telling where the next message starts.
    Lost,
}

impl Frames {
    pub fn new(separator: Option<Vec<u8>>, limit: usize) -> Self {
        Self { buffer: BytesMut::new(), separator, limit, searched: 0, state: State::Reading }
    }

    pub fn is_lost(&self) -> bool {
        self.state == State::Lost
    }

    pub fn take(&mut self) -> Option<Frame> {
        if self.separator.is_some() { self.take_separated() } else { self.take_counted() }
    }

    /// The start of a message whose end never came.
    pub fn rest(&mut self) -> Option<Frame> {
        let is_begun = self.state == State::Reading && !self.buffer.trim_ascii().is_empty();
        is_begun
            .then(|| Frame::Bad(self.buffer.split().freeze(), "The connection ended inside this message.".to_owned()))
    }

    fn take_separated(&mut self) -> Option<Frame> {
        loop {
            let separator = self.separator.as_deref()?;
            let (found, width) =
                (self.buffer[self.searched..].windows(separator.len()).position(|it| it == separator), separator.len());
            let length = found.map_or(self.buffer.len().saturating_sub(width - 1), |at| self.searched + at);
            if found.is_none() && self.state == State::Reading && length <= self.limit {
                self.searched = length;
                return None;
            }
            let message = self.buffer.split_to(length).freeze();
            self.buffer.advance(found.map_or(0, |_| width));
            self.searched = 0;
            match std::mem::replace(&mut self.state, found.map_or(State::Skipping(0), |_| State::Reading)) {
                State::Reading if length > self.limit => return Some(self.too_long(message)),
                State::Reading if length > 0 => return Some(Frame::Whole(message)),
                _ => found?,
            };
        }
    }

    fn take_counted(&mut self) -> Option<Frame> {
        if let State::Skipping(left) = self.state {
            let skipped = left.min(self.buffer.len());
            self.buffer.advance(skipped);
            self.state = if skipped == left { State::Reading } else { State::Skipping(left - skipped) };
        }
        // Some senders end each message with a line end that they do not count.
        self.buffer.advance(self.buffer.len() - self.buffer.trim_ascii_start().len());
        let digits = self.buffer.iter().take(MAX_DIGITS).take_while(|byte| byte.is_ascii_digit()).count();
        let length = str::from_utf8(&self.buffer[..digits]).ok().and_then(|digits| digits.parse::<usize>().ok());
        let (b' ', Some(length)) = (*self.buffer.get(digits)?, length) else {
            self.state = State::Lost;
            let cause = "A message must start with its length and a space. The connection was closed.";
            return Some(Frame::Bad(self.buffer.split().freeze(), cause.to_owned()));
        };
        let kept = length.min(self.limit);
        if self.buffer.len() <= digits + kept {
            return None;
        }
        self.buffer.advance(digits + 1);
        let message = self.buffer.split_to(kept).freeze();
        if length == kept {
            return Some(Frame::Whole(message));
        }
        self.state = State::Skipping(length - kept);
        Some(self.too_long(message))
    }

    fn too_long(&self, message: Bytes) -> Frame {
        Frame::Bad(message.slice(..self.limit), format!("The message is longer than {} bytes.", self.limit))
    }
}
