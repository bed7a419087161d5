//! Indexes and tallies must give what reading every call gives.

use api::{CallSummary, Figures, Outcome};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::backdated::{Backdated, Past};
use crate::store::MIGRATIONS;
use crate::tests::{answer, ask, find, open};
use crate::{Query, Reader, Selection, removal};

const START: i64 = 1_790_000_000_000_000;
const WORDS: [&str; 7] = [
    "Zeppelin",
    "报销",
    "/srv/a.b",
    "ΟΔΟΣ",
    "q\"\n\\",
    "é",
    "0123456789abcdefghijklmnopqrstuvwxyz!",
];

fn pick<T: Copy>(random: &mut TestRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// Now and then it is long enough to span many blocks of the index.
fn text(random: &mut TestRng, mentions: &mut [bool]) -> String {
    let length = if random.random_range(0..200) == 0 { 150_000 } else { 400 };
    let mut text = "filler ".repeat(random.random_range(0..length) / 3);
    for (word, is_mentioned) in WORDS.iter().zip(mentions) {
        if random.random_range(0..if length > 400 { 3 } else { 300 }) == 0 {
            text = format!("{text}{word}{}", " ".repeat(random.random_range(0..length / 8)));
            *is_mentioned = true;
        }
    }
    text
}

/// A log whose clock jumps both ways, with calls that end late, never, or are erased.
/// Gives which of the words each call mentions.
fn make_log(log: &mut Backdated, random: &mut TestRng) -> Vec<[bool; WORDS.len()]> {
    let (mut time, mut open, mut mentions) = (START, Vec::new(), vec![Default::default()]);
    let reply = |random: &mut TestRng, mentions: &mut [bool; WORDS.len()]| -> Value {
        json!({ "result": { "isError": random.random_range(0..9) == 0, "text": text(random, mentions) } })
    };
    for id in 1..=4500 {
        time += match random.random_range(0..300) {
            0 => random.random_range(-20..40) * 86_400_000_000,
            _ => random.random_range(0..1000) * pick(random, &[1, 40_000, 900_000]),
        };
        mentions.push([false; WORDS.len()]);
        let params =
            json!({ "name": pick(random, &["read", "read", "write", "a b"]), "arguments": {} });
        let request = json!({ "method": pick(random, &["tools/call", "tools/call", "ping"]), "params": params });
        let ends = random.random_range(0..40) > 0;
        open.extend((!ends).then_some(id));
        log.add(Past {
            time,
            connection: id - id % 7,
            client: pick(random, &["one", "Two"]),
            server: pick(random, &["files", "files", "db"]),
            request,
            reply: ends.then(|| reply(random, &mut mentions[id as usize])),
            duration_ms: 1.1f64.powi(random.random_range(-20..120)),
        })
        .unwrap();
        if id % 300 == 0 {
            log.catch_up().unwrap();
            for id in open.drain(..open.len() / 2) {
                log.end(id, &reply(random, &mut mentions[id as usize]), 77.0);
            }
            log.flush().unwrap();
        }
        if id % 1800 == 0 {
            let first = random.random_range(1..id - 30);
            removal::erase(&mut log.store.db, &[first, first + 1, first + 20]).unwrap();
        }
    }
    mentions
}

/// A term, and what it should select.
fn term(
    random: &mut TestRng,
    all: &[CallSummary],
    mentions: &[[bool; WORDS.len()]],
) -> (String, Vec<bool>) {
    let (like, word) =
        (&all[random.random_range(0..all.len())], random.random_range(0..WORDS.len()));
    let (ms, bytes) = (like.duration_ms.unwrap_or(0.0), like.reply_bytes.unwrap_or(0));
    let (text, holds): (_, &dyn Fn(&CallSummary) -> bool) = match random.random_range(0..14) {
        0 => (format!("server:{}", like.server), &|it| it.server == like.server),
        1 => ("tool:\"A B\"".into(), &|it| it.tool.as_deref() == Some("a b")),
        2 => ("client:two".into(), &|it| it.client == "Two"),
        3 => (format!("outcome:{}", like.outcome), &|it| it.outcome == like.outcome),
        4 => ("is:failed".into(), &|it| it.outcome == Outcome::Error),
        5 | 6 => (format!("since:{}", like.time), &|it| it.time >= like.time),
        7 | 8 => (format!("until:{}", like.time), &|it| it.time <= like.time),
        9 => (format!("slower:{ms}"), &|it| it.duration_ms.unwrap_or(0.0) > ms),
        10 => (format!("larger:{bytes}"), &|it| it.reply_bytes.unwrap_or(0) > bytes),
        11 => (format!("connection:{}", like.connection), &|it| it.connection == like.connection),
        _ => (format!("\"{}\"", WORDS[word].to_lowercase().replace('"', "\"\"")), &|it| {
            mentions[it.id as usize][word]
        }),
    };
    let negated = random.random_range(0..5) == 0;
    let sign = if negated { "-" } else { "" };
    (format!("{sign}{text}"), all.iter().map(|call| holds(call) != negated).collect())
}

#[track_caller]
fn check_figures(figures: &Figures, calls: &[&CallSummary], query: &str) {
    let failures = calls.iter().filter(|call| call.outcome.is_failure()).count() as i64;
    let bytes = calls.iter().filter_map(|call| call.reply_bytes).sum();
    assert_eq!(
        (figures.calls, figures.failures, figures.reply_bytes),
        (calls.len() as i64, failures, bytes),
        "{query}"
    );
    let mut times: Vec<f64> = calls.iter().filter_map(|call| call.duration_ms).collect();
    times.sort_by(f64::total_cmp);
    for (found, share) in [(figures.median_ms, 0.5), (figures.p95_ms, 0.95)] {
        let exact = times.get(((times.len() as f64 * share).ceil() as usize).saturating_sub(1));
        assert_eq!(found.is_some(), exact.is_some(), "{query}");
        assert!(
            found.zip(exact).is_none_or(|(found, exact)| (found / exact - 1.0).abs() < 0.03),
            "{query}"
        );
    }
}

#[test]
fn lists_overviews_and_timelines_match_a_plain_reading() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("audit.db");
    let (mut log, random) =
        (Backdated::open(&path).unwrap(), &mut TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let mentions = make_log(&mut log, random);
    let units = log.store.db.query_row("SELECT count(*) FROM search_units", [], |row| row.get(0));
    assert!(units.is_ok_and(|units: i64| units >= 2));
    let reader = Reader::open(&path).unwrap();
    let all = reader.oldest(&Selection::default(), usize::MAX).unwrap();
    assert_eq!(reader.verify().unwrap().calls, all.len() as u64);

    for _ in 0..120 {
        let terms: Vec<_> =
            (0..random.random_range(0..4)).map(|_| term(random, &all, &mentions)).collect();
        let text = terms.iter().map(|(text, _)| &**text).collect::<Vec<_>>().join(" ");
        let query = Query::parse(&text, &jiff::ZonedDateTime::now()).unwrap();
        let holds = |index: &usize| terms.iter().all(|(_, holds)| holds[*index]);
        let expected: Vec<_> = (0..all.len()).filter(holds).map(|index| &all[index]).collect();

        let (selection, limit) = (query.clone().into(), pick(random, &[1, 30, usize::MAX]));
        let (oldest, newest) = (reader.oldest(&selection, limit), reader.newest(&selection, limit));
        assert!(oldest.unwrap().iter().eq(expected.iter().copied().take(limit)), "{text}");
        assert!(
            newest.unwrap().iter().rev().eq(expected.iter().rev().copied().take(limit)),
            "{text}"
        );

        let overview = reader.overview(&query).unwrap();
        check_figures(&overview.total, &expected, &text);
        for tool in &overview.tools {
            let mut own = expected.clone();
            own.retain(|call| {
                call.title() == tool.name && Some(&call.server) == tool.server.as_ref()
            });
            check_figures(tool, &own, &text);
        }

        let timeline = reader.timeline(&query).unwrap();
        let mut bars = [(); 2].map(|()| vec![0; timeline.calls.len()]);
        for call in expected {
            let bar = ((call.time.as_millisecond() - timeline.start) / timeline.step) as usize;
            bars[0][bar] += 1;
            bars[1][bar] += i64::from(call.outcome.is_failure());
        }
        assert_eq!([timeline.calls, timeline.failures], bars, "{text}");
    }

    removal::erase(&mut log.store.db, &all.iter().map(|call| call.id).collect::<Vec<_>>()).unwrap();
    for table in ["series", "periods", "tallies", "search_units", "search_bits"] {
        assert!(
            !log.store.db.prepare(&format!("SELECT * FROM {table}")).unwrap().exists([]).unwrap(),
            "{table}"
        );
    }
}

#[test]
fn format_1_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let old = [MIGRATIONS[0], include_str!("schema/1_sample.sql"), "PRAGMA user_version = 1;"];
    Connection::open(folder.path().join("audit.db")).unwrap().execute_batch(&old.concat()).unwrap();

    let audit = open(folder.path());
    answer(&audit, ask(&audit, "fx", "echo", "{}"), json!({}));
    let ids = |query| find(&audit, query).iter().map(|call| call.id).collect::<Vec<_>>();
    assert_eq!([ids("你好"), ids("is:failed"), ids("larger:600 xxxx")], [[2], [6], [4]]);
    let reader = audit.reader().unwrap();
    let tools = reader.overview(&Query::default().without_protocol()).unwrap().tools;
    assert_eq!(
        tools.iter().map(|it| (&*it.name, it.calls)).collect::<Vec<_>>(),
        [("echo", 2), ("big", 1), ("nope", 1)]
    );
    let verdict = reader.verify().unwrap();
    assert!(verdict.flaw.is_none() && verdict.calls == 8, "{verdict:?}");
    assert_eq!(reader.changes(0).unwrap().len(), 3);
}
