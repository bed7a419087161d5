use api::limits::{MESSAGE_BYTES, MIB, OPEN_REQUESTS};
use api::{Code, Error, Outcome};
use bytes::Bytes;
use serde_json::value::RawValue;

use super::{Open, Phase, Purpose, Relay};
use crate::message::{Id, Message};
use crate::session::{self, Change, INITIALIZED, LISTEN_ACK, SUBSCRIPTION_ID, Session};
use crate::{Ending, Port, Side, compose, json, salvage};

const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";

/// What becomes of one message.
enum Verdict {
    Forward,
    /// Forward this in its place.
    Rewrite(String),
    Drop,
    /// Answer its sender with this.
    Refuse(Bytes),
}

impl Relay {
    /// Takes one line, with its newline.
    pub fn receive(&mut self, from: Side, line: Bytes, port: &mut impl Port) {
        let text = str::from_utf8(&line).ok();
        if let Some(message) = text.and_then(Message::parse) {
            // Nothing but a reply may pass what is held: the server may be waiting for it.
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
        } else if !line.trim_ascii().is_empty() {
            let error = Error::new(
                Code::InvalidMessage,
                format!("The {} sent a message that is not valid JSON in UTF-8.", name(from)),
                format!("Report this to the {}'s authors.", name(from)),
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
            format!("The {} sent a message of more than {} MiB.", name(from), MESSAGE_BYTES / MIB),
            "Ask for less at a time, or pass the data as a file.",
        );
        self.receive_damaged(from, excerpt, &error, port);
    }

    fn receive_batch(&mut self, from: Side, batch: &[Message], line: &Bytes, port: &mut impl Port) {
        let (mut forwarded, mut refusals, mut unchanged) = (Vec::new(), Vec::new(), true);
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
    fn fail_reply(&mut self, from: Side, id: &str, error: &Error, port: &mut impl Port) {
        if self.awaits(from.other(), id) {
            self.receive(from, compose::error_reply(id, error), port);
        }
    }

    fn awaits(&mut self, asker: Side, id: &str) -> bool {
        self.open_from(asker).iter().any(|open| open.id.matches(id))
    }

    fn judge(
        &mut self,
        from: Side,
        message: &Message,
        line: &Bytes,
        port: &mut impl Port,
    ) -> Verdict {
        let is_message = message.has_version
            || from == Side::Client
            || (message.is_reply()
                && message.id.is_some_and(|id| self.awaits(Side::Client, id.get())));
        if !is_message {
            port.stray(message.text.as_bytes());
            return Verdict::Drop;
        }
        let bytes = line.slice_ref(message.text.as_bytes());
        match &message.method {
            None => self.judge_reply(from, message, bytes, port),
            Some(method)
                if message.id.is_none()
                    && message.duplicate.is_none()
                    && method.starts_with("notifications/") =>
            {
                self.judge_notification(from, message, port)
            }
            // Some servers act on a request that has no id, so it goes on record too.
            Some(_) => self.judge_request(from, message, bytes, port),
        }
    }

    fn judge_request(
        &mut self,
        from: Side,
        request: &Message,
        bytes: Bytes,
        port: &mut impl Port,
    ) -> Verdict {
        let (mut duplicate, mut progress_token) = (request.duplicate, None);
        if self.enforcing
            && let Some(params) = request.params
            && let Some(params) =
                json::fields(params.get(), ["name", "arguments", "clientInfo", "_meta"])
        {
            duplicate = duplicate.or(params.duplicate(&["name", "arguments"]));
            let [_, _, client_info, meta] = params.values;
            let [stateless_info, token] = json::pick(meta, [CLIENT_INFO, "progressToken"]);
            progress_token = token.map(|token| Id::new(token.get()));
            let info = client_info.filter(|_| request.is("initialize")).or(stateless_info);
            if let Some(name) =
                json::decode(json::at(info, &["name"])).filter(|_| from == Side::Client)
            {
                self.client_name = name;
            }
        }
        let refuse =
            |error: &Error| compose::error_reply(request.id.map_or("null", RawValue::get), error);
        let call = match port.record(from, &self.client_name, bytes.clone()) {
            Ok(call) => call,
            Err(error) => return Verdict::Refuse(refuse(&error)),
        };
        if let Some(error) = self.objection(from, duplicate) {
            port.finish(call, Ending::Failed(Outcome::Denied, refuse(&error)));
            return Verdict::Refuse(refuse(&error));
        }
        let Some(id) = request.id else {
            port.finish(call, Ending::Unanswered(Outcome::Ok));
            return Verdict::Forward;
        };

        let mut open =
            Open { progress_token, ..Open::new(Id::new(id.get()), call, Purpose::Plain) };
        let mut verdict = Verdict::Forward;
        if from == Side::Client {
            if request.is("initialize") {
                self.session = Session::default();
            }
            open.purpose = match Change::asked_by(request) {
                Some(change) => Purpose::Change(change),
                None if request.is("subscriptions/listen") => Purpose::Listen {
                    request: [&bytes[..], b"\n"].concat().into(),
                    acknowledged: false,
                },
                None => Purpose::Plain,
            };
        } else if self.orphans.iter().any(|orphan| orphan.matches(id.get())) {
            // Otherwise a late answer to the dead server would pass for an answer to this one.
            open.senders_id = Some(std::mem::replace(&mut open.id, self.own_id()));
            verdict = Verdict::Rewrite(json::replace(request.text, id, open.id.json()));
        }
        self.open_from(from).push(open);
        verdict
    }

    fn objection(&mut self, from: Side, duplicate: Option<&str>) -> Option<Error> {
        if !self.enforcing {
            return None;
        }
        duplicate.map(|key| ambiguous(from, key)).or_else(|| {
            (self.open_from(from).len() >= OPEN_REQUESTS).then(|| {
                Error::new(
                    Code::LimitExceeded,
                    format!("This connection has {OPEN_REQUESTS} open requests already."),
                    "Wait for some to finish, or cancel them.",
                )
            })
        })
    }

    fn judge_reply(
        &mut self,
        from: Side,
        reply: &Message,
        bytes: Bytes,
        port: &mut impl Port,
    ) -> Verdict {
        let id = reply.id.map_or("null", RawValue::get);
        if let Some(key) = reply.duplicate.filter(|_| self.enforcing) {
            self.fail_reply(from, id, &ambiguous(from, key), port);
            return Verdict::Drop;
        }
        let waiting = self.open_from(from.other());
        let Some(index) = waiting.iter().position(|open| open.id.matches(id)) else {
            let is_stale = match from {
                Side::Server => {
                    self.expired.extract_if(.., |expired| expired.matches(id)).count() > 0
                }
                Side::Client => {
                    self.phase == Phase::Down
                        || self.orphans.iter().any(|orphan| orphan.matches(id))
                }
            };
            return if is_stale { Verdict::Drop } else { Verdict::Forward };
        };
        let open = waiting.remove(index);
        self.doubtful.retain(|(doubted, _)| from == Side::Client || !doubted.matches(id));
        port.finish(open.call, Ending::Answered(bytes));
        match open.purpose {
            Purpose::ReplayedHandshake => {
                self.handshake_replayed(reply, port);
                return Verdict::Drop;
            }
            Purpose::ReplayedSetting => {
                self.resume_if_replayed(port);
                return Verdict::Drop;
            }
            Purpose::Change(change) if reply.error.is_none() => self.session.apply(change, reply),
            _ => {}
        }
        match open.senders_id.zip(reply.id) {
            Some((original, id)) => {
                Verdict::Rewrite(json::replace(reply.text, id, original.json()))
            }
            None => Verdict::Forward,
        }
    }

    fn judge_notification(
        &mut self,
        from: Side,
        message: &Message,
        port: &mut impl Port,
    ) -> Verdict {
        if message.is("notifications/cancelled") {
            return self.judge_cancel(from, message, port);
        }
        if let Some(open) = self.subject_of(from, message) {
            port.notice(open.call, message.text);
        }
        if from == Side::Client && message.is(INITIALIZED) {
            self.session.initialized = true;
            let awaits_replay = self.phase == Phase::Down
                || self.calls.iter().any(|open| matches!(open.purpose, Purpose::ReplayedHandshake));
            if awaits_replay && self.session.initialize.is_some() {
                return Verdict::Drop;
            }
        }
        if from == Side::Server
            && message.is(LISTEN_ACK)
            && let Some(id) = json::at(message.params, &["_meta", SUBSCRIPTION_ID])
            && let Some(open) = self.calls.iter_mut().find(|open| open.id.matches(id.get()))
            && let Purpose::Listen { acknowledged, .. } = &mut open.purpose
            && std::mem::replace(acknowledged, true)
        {
            for refresh in session::listen_refreshes(message, &open.id) {
                port.send(Side::Client, refresh);
            }
            return Verdict::Drop;
        }
        Verdict::Forward
    }

    /// A log message names no request, so it goes with the newest.
    fn subject_of(&mut self, from: Side, notification: &Message) -> Option<&Open> {
        let mut open = self.open_from(from.other()).iter();
        if notification.is("notifications/progress") {
            let token = json::at(notification.params, &["progressToken"])?.get();
            open.find(|open| open.progress_token.as_ref().is_some_and(|it| it.matches(token)))
        } else if notification.is("notifications/message") {
            open.rfind(|open| !open.is_subscription())
        } else {
            None
        }
    }

    fn judge_cancel(&mut self, from: Side, message: &Message, port: &mut impl Port) -> Verdict {
        let Some(id) = json::at(message.params, &["requestId"]) else { return Verdict::Forward };
        let names = |open: &Open| open.senders_id().matches(id.get());
        let cancelled = match self.open_from(from).iter().position(names) {
            Some(index) => Some(self.open_from(from).remove(index)),
            // A server ends a listen by cancelling the client's request.
            None if from == Side::Server => {
                let listen =
                    self.calls.iter().position(|open| open.is_subscription() && names(open));
                listen.map(|index| self.calls.remove(index))
            }
            None => None,
        };
        let Some(open) = cancelled else { return Verdict::Forward };
        port.finish(open.call, Ending::Unanswered(Outcome::Cancelled));
        match open.senders_id {
            Some(_) => Verdict::Rewrite(json::replace(message.text, id, open.id.json())),
            None => Verdict::Forward,
        }
    }
}

fn ambiguous(from: Side, key: &str) -> Error {
    Error::new(
        Code::InvalidMessage,
        format!(
            "The {} sent a message with the key \"{key}\" twice, so its meaning is unclear.",
            name(from)
        ),
        "Send each key once.",
    )
}

fn name(side: Side) -> &'static str {
    match side {
        Side::Client => "client",
        Side::Server => "server",
    }
}
