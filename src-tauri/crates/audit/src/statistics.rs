//! The overview and the timeline: from tallies where they can answer, else from the calls.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use api::{CallSummary, Figures, News, Overview, Result, Timeline};
use rusqlite::params_from_iter;

use crate::query::term;
use crate::rows::Order;
use crate::tallies::periods::{self, MINUTE, SPANS};
use crate::tallies::{Durations, Series};
use crate::{Query, Reader};

const MOST_BARS: i64 = 120;
const HOUR: i64 = 3600;
/// What a bar may stand for, in seconds.
const STEPS: [i64; 11] =
    [1, 5, 15, 60, 300, 900, HOUR, 4 * HOUR, 24 * HOUR, 8 * 24 * HOUR, 64 * 24 * HOUR];
/// The timeline follows every key press, so it reads no more calls than this.
const MOST_READ: usize = 10_000;

/// Some calls of one series.
struct Part<'a> {
    time: i64,
    series: i64,
    calls: i64,
    reply_bytes: i64,
    durations: &'a [u8],
}

#[derive(Default)]
struct Sum {
    calls: i64,
    failures: i64,
    reply_bytes: i64,
    durations: Durations,
}

/// A row of the overview: its terms, name and server.
type Group<'a> = (String, &'a str, Option<&'a str>);

impl Reader {
    pub fn overview(&self, query: &Query) -> Result<Overview> {
        let sums = self.in_snapshot(|| self.sums(query))?;
        let figures = |group: fn(&Series) -> Group| {
            let mut groups = BTreeMap::<_, Sum>::new();
            for (series, sum) in sums.values().filter(|(_, sum)| sum.calls > 0) {
                groups.entry(group(series)).or_default().add(sum);
            }
            let mut rows: Vec<_> = groups.into_iter().map(|(row, sum)| sum.figures(row)).collect();
            rows.sort_by_key(|row| -row.calls);
            rows
        };
        let total = figures(|_| Group::default()).pop();
        Ok(Overview {
            total: total.unwrap_or_else(|| Sum::default().figures(Group::default())),
            servers: figures(|it| (term("server", &it.server), &it.server, None)),
            clients: figures(|it| (term("client", &it.client), &it.client, None)),
            tools: figures(|it| {
                let (key, name) =
                    it.tool.as_ref().map_or(("method", &it.method), |it| ("tool", it));
                (
                    format!("{} {}", term("server", &it.server), term(key, name)),
                    name,
                    Some(&it.server),
                )
            }),
        })
    }

    pub fn news(&self, since: jiff::Timestamp) -> Result<News> {
        let (all, since) = (Query::default().without_protocol(), since.as_microsecond());
        let Overview { total, mut tools, .. } = self.overview(&all.within(since..all.time.end))?;
        let known = self.overview(&all.within(all.time.start..since))?.tools;
        let known: BTreeSet<_> = known.iter().map(|tool| &tool.query).collect();
        tools.retain(|tool| !known.contains(&tool.query));
        Ok(News { total, tools })
    }

    pub fn timeline(&self, query: &Query) -> Result<Timeline> {
        self.in_snapshot(|| {
            if !query.is_tallied() {
                return self.timeline_of_calls(query);
            }
            let time = periods::occupied(&self.db, &query.time)?;
            let ids = periods::ids(&self.db, &time)?;
            let are_few = ids.end() - ids.start() < MOST_READ as i64;
            let mut bars = Bars::new(&time, if are_few { 1 } else { 60 });
            let spans = SPANS.iter().take_while(|&span| bars.step() % (span * MINUTE) == 0).count();
            let series = self.series(query)?;
            // Whole bars, where the query allows, are answered by the longest periods.
            self.parts(&query.within(bars.time()), &SPANS[..spans], |part| {
                if let Some(series) = series.get(&part.series) {
                    bars.add(part.time, part.calls, series.outcome.is_failure());
                }
            })?;
            Ok(bars.0)
        })
    }

    fn timeline_of_calls(&self, query: &Query) -> rusqlite::Result<Timeline> {
        let mut calls = Vec::new();
        self.each(&query.clone().into(), Order::Newest, MOST_READ + 1, |call, _| {
            calls.push((call.time.as_microsecond(), call.outcome.is_failure()));
        })?;
        let is_partial = calls.len() > MOST_READ;
        calls.truncate(MOST_READ);
        let ends = calls.iter().min().zip(calls.iter().max());
        let whole_minutes = ends.map_or(0..0, |(first, last)| {
            let [_, touched] = periods::minutes(&(first.0..last.0 + 1));
            touched.start * MINUTE..touched.end * MINUTE
        });
        let mut bars = Bars::new(&query.within(whole_minutes).time, 1);
        calls.into_iter().for_each(|(time, has_failed)| bars.add(time, 1, has_failed));
        Ok(Timeline { is_partial, ..bars.0 })
    }

    fn sums(&self, query: &Query) -> rusqlite::Result<HashMap<i64, (Series, Sum)>> {
        let series = self.series(query)?.into_iter();
        let mut sums: HashMap<_, _> = series.map(|(id, it)| (id, (it, Sum::default()))).collect();
        self.parts(query, if query.is_tallied() { &SPANS } else { &[] }, |part| {
            if let Some((series, sum)) = sums.get_mut(&part.series) {
                sum.calls += part.calls;
                sum.failures += if series.outcome.is_failure() { part.calls } else { 0 };
                sum.reply_bytes += part.reply_bytes;
                sum.durations.add_stored(part.durations);
            }
        })?;
        Ok(sums)
    }

    /// Those that the query allows, by id.
    fn series(&self, query: &Query) -> rusqlite::Result<HashMap<i64, Series>> {
        let (filter, values) = query.series_filter();
        self.db
            .prepare(&format!("SELECT {}, id FROM series WHERE {filter}", Series::COLUMNS))?
            .query_map(params_from_iter(values), |row| Ok((row.get(6)?, Series::read(row)?)))?
            .collect()
    }

    /// Visits each call of the query once, in the tallies of `spans` where it can. Those may also
    /// be of other series.
    fn parts(
        &self,
        query: &Query,
        spans: &[i64],
        mut visit: impl FnMut(Part),
    ) -> rusqlite::Result<()> {
        let [whole, _] = periods::minutes(&query.time);
        let mut loose = vec![query.time.clone()];
        if !spans.is_empty() && !whole.is_empty() {
            loose =
                vec![query.time.start..whole.start * MINUTE, whole.end * MINUTE..query.time.end];
        }
        let mut tallies = self.db.prepare(
            "SELECT start, series, calls, reply_bytes, durations FROM tallies
             WHERE span = ? AND start >= ? AND start < ?",
        )?;
        for (span, starts) in periods::cover(whole, spans) {
            let mut rows = tallies.query((span, starts.start, starts.end))?;
            while let Some(row) = rows.next()? {
                visit(Part {
                    time: row.get::<_, i64>(0)? * MINUTE,
                    series: row.get(1)?,
                    calls: row.get(2)?,
                    reply_bytes: row.get(3)?,
                    durations: row.get_ref(4)?.as_blob()?,
                });
            }
        }
        let mut visit_call = |call: CallSummary, series| {
            let duration = call.duration_ms.map(|ms| Durations::entry(ms, 1));
            visit(Part {
                time: call.time.as_microsecond(),
                series,
                calls: 1,
                reply_bytes: call.reply_bytes.unwrap_or(0),
                durations: duration.as_slice().as_flattened(),
            });
        };
        loose.into_iter().filter(|time| !time.is_empty()).try_for_each(|time| {
            self.each(&query.within(time).into(), Order::Oldest, usize::MAX, &mut visit_call)
        })
    }
}

impl Sum {
    fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.failures += other.failures;
        self.reply_bytes += other.reply_bytes;
        self.durations.add(&other.durations);
    }

    fn figures(self, (query, name, server): Group) -> Figures {
        Figures {
            name: name.into(),
            server: server.map(String::from),
            query,
            calls: self.calls,
            failures: self.failures,
            median_ms: self.durations.quantile(0.5),
            p95_ms: self.durations.quantile(0.95),
            reply_bytes: self.reply_bytes,
        }
    }
}

/// Takes times in microseconds.
struct Bars(Timeline);

impl Bars {
    fn new(time: &Range<i64>, least_seconds: i64) -> Self {
        let least = least_seconds.max((time.end - time.start) / 1_000_000 / MOST_BARS);
        let seconds = STEPS.into_iter().find(|step| *step >= least);
        let step = 1_000_000 * seconds.unwrap_or(STEPS[STEPS.len() - 1]);
        let start = time.start.div_euclid(step) * step;
        let empty = vec![0; (start..time.end).step_by(step as usize).count()];
        let (calls, failures) = (empty.clone(), empty);
        Self(Timeline {
            start: start / 1000,
            step: step / 1000,
            calls,
            failures,
            is_partial: false,
        })
    }

    fn step(&self) -> i64 {
        self.0.step * 1000
    }

    fn time(&self) -> Range<i64> {
        let start = self.0.start * 1000;
        start..start + self.step() * self.0.calls.len() as i64
    }

    fn add(&mut self, time: i64, calls: i64, have_failed: bool) {
        let bar = ((time - self.time().start) / self.step()) as usize;
        self.0.calls[bar] += calls;
        self.0.failures[bar] += if have_failed { calls } else { 0 };
    }
}
