//! Lines as they come: whole, in a batch, damaged or too large.

use api::limits::{BATCH_MESSAGES, MESSAGE_BYTES, MIB};
use api::{Code, Error};
use bytes::Bytes;

use super::judging::Verdict;
use super::{Phase, Relay};
use crate::message::Message;
use crate::{Port, Side, compose, salvage};

impl Relay {
    /// Takes one line, with its newline.
    pub fn receive(&mut self, from: Side, line: Bytes, port: &mut impl Port) {
        let text = str::from_utf8(&line).ok();
        if let Some(message) = text.and_then(Message::parse) {
            // Nothing but a reply may pass what is queued: the server may be waiting for it.
            let jumps_queue = message.method.is_none() && self.phase == Phase::Replaying;
            let forwarded = match self.judge(from, &message, &line, port) {
                Verdict::Forward => line.clone(),
                Verdict::Rewrite(text) => (text + "\n").into(),
                Verdict::Drop => return,
                Verdict::Refuse(reply) => return port.send(from, reply),
            };
            if jumps_queue {
                port.send(from.other(), forwarded);
            } else {
                self.deliver(from.other(), forwarded, port);
            }
        } else if let Some(batch) = text.and_then(Message::parse_batch) {
            self.receive_batch(from, &batch, &line, port);
        } else if text.is_some_and(Message::is_oversized_batch) {
            let cause =
                format!("The {} sent a batch of more than {BATCH_MESSAGES} messages.", from.name());
            let error = Error::new(Code::LimitExceeded, cause, "Send fewer at a time.");
            port.send(from, compose::error_reply("null", &error));
        } else if !line.trim_ascii().is_empty() {
            let error = Error::new(
                Code::InvalidMessage,
                format!("The {} sent a message that is not valid JSON in UTF-8.", from.name()),
                format!("Report this to the {}'s authors.", from.name()),
            );
            match (from, salvage::stand_in_reply(&line, &error)) {
                (Side::Server, Some((id, reply))) if self.awaits(Side::Client, id.json()) => {
                    port.stray(&line);
                    self.doubtful.retain(|(other, _)| !other.matches(id.json()));
                    self.doubtful.push((id, reply));
                }
                _ => self.receive_damaged(from, &line, &error, port),
            }
        }
    }

    /// No clean reply has followed, so the doubtful ones count.
    pub fn settle_doubts(&mut self, port: &mut impl Port) {
        for (id, reply) in std::mem::take(&mut self.doubtful) {
            if self.awaits(Side::Client, id.json()) {
                self.receive(Side::Server, reply, port);
            }
        }
    }

    /// Takes the two ends of a line that was past the size limit.
    pub fn receive_oversized(&mut self, from: Side, excerpt: &[u8], port: &mut impl Port) {
        let error = Error::new(
            Code::LimitExceeded,
            format!("The {} sent a message of more than {} MiB.", from.name(), MESSAGE_BYTES / MIB),
            "Ask for less at a time, or pass the data as a file.",
        );
        self.receive_damaged(from, excerpt, &error, port);
    }

    fn receive_batch(&mut self, from: Side, batch: &[Message], line: &Bytes, port: &mut impl Port) {
        // Put together anew, it holds nothing between its messages that a guard has not seen.
        let mut unchanged =
            !(line.trim_ascii().contains(&b'\r') && port.guard().is_some_and(|it| it.is_on()));
        let (mut forwarded, mut refusals) = (Vec::new(), Vec::new());
        for message in batch {
            let verdict = self.judge(from, message, line, port);
            unchanged &= matches!(verdict, Verdict::Forward);
            match verdict {
                Verdict::Forward => forwarded.push(line.slice_ref(message.text.as_bytes())),
                Verdict::Rewrite(text) => forwarded.push(text.into()),
                Verdict::Drop => {}
                Verdict::Refuse(reply) => refusals.push(reply),
            }
        }
        if !refusals.is_empty() {
            port.send(from, compose::batch(&refusals));
        }
        if !forwarded.is_empty() {
            let line = if unchanged { line.clone() } else { compose::batch(&forwarded) };
            self.deliver(from.other(), line, port);
        }
    }

    fn receive_damaged(&mut self, from: Side, line: &[u8], error: &Error, port: &mut impl Port) {
        if from == Side::Server {
            port.stray(line);
        }
        match salvage::remains(line) {
            Some(request) if request.is_request => {
                port.send(from, compose::error_reply(&request.id, error));
            }
            Some(reply) => self.fail_reply(from, &reply.id, error, port),
            None if from == Side::Client => port.send(from, compose::error_reply("null", error)),
            None => {}
        }
    }

    /// Ends the request that `from` meant to answer, as if it had answered with `error`.
    pub(super) fn fail_reply(&mut self, from: Side, id: &str, error: &Error, port: &mut impl Port) {
        if self.awaits(from.other(), id) {
            self.receive(from, compose::error_reply(id, error), port);
        }
    }

    pub(super) fn awaits(&mut self, asker: Side, id: &str) -> bool {
        self.open_from(asker).iter().any(|open| open.id.matches(id))
    }
}
