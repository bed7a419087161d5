//! Makes a log for the benchmark: `fill FILE CALLS < TEXT`.
//!
//! The calls span 80 days, on 8 servers with 60 tools and 3 clients. Their payloads are stretches of
//! the text, with paths, hashes and Chinese. They are written as the hub writes them.

use std::error::Error;
use std::path::Path;

use mcp_tray_audit::backdated::{Backdated, Past};
use serde_json::json;

const DAYS: i64 = 80;
const SERVERS: [&str; 8] =
    ["filesystem", "github", "mini-cc", "postgres", "browser", "slack", "notion", "sentry"];
const VERBS: [&str; 8] = ["read", "list", "search", "write", "get", "create", "update", "delete"];
const NOUNS: [&str; 8] = ["file", "issue", "code", "rows", "page", "message", "note", "event"];
const CLIENTS: [&str; 3] = ["claude-ai", "cursor", "codex"];
/// Each is in three calls, however many there are.
const RARE: [&str; 4] = ["zeppelin", "/srv/q3/payroll.xlsx", "报销", "9f3c1e7a"];

struct Random(blake3::OutputReader);

impl Random {
    fn unit(&mut self) -> f64 {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        f64::from(u32::from_le_bytes(bytes)) / 4_294_967_296.0
    }

    /// Low numbers are the likeliest.
    fn skewed(&mut self, below: usize) -> usize {
        (self.unit().powi(3) * below as f64) as usize
    }

    /// Around `median`, with a long tail.
    fn around(&mut self, median: f64) -> f64 {
        median * (2.0 * (self.unit() + self.unit() + self.unit() - 1.5)).exp()
    }

    fn stretch(&mut self, text: &str, median: f64) -> String {
        let start = text.floor_char_boundary((self.unit() * text.len() as f64) as usize);
        text[start..text.floor_char_boundary(start + self.around(median) as usize)].into()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, count] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("Usage: fill FILE CALLS < TEXT".into());
    };
    let (count, text) = (count.parse::<i64>()?, std::io::read_to_string(std::io::stdin())?);
    let mut log = Backdated::open(Path::new(file))?;
    let mut random = Random(blake3::Hasher::new().finalize_xof());
    let (now, apart) = (jiff::Timestamp::now().as_microsecond(), DAYS * 86_400_000_000 / count);
    for id in 1..=count {
        let tool = random.skewed(60);
        let hash = blake3::hash(&id.to_le_bytes()).to_hex();
        let path = format!("/work/{}/{}.py", NOUNS[random.skewed(8)], random.skewed(5000));
        let mut answer = random.stretch(&text, 350.0);
        if random.unit() < 0.1 {
            answer
                .extend((0..40).flat_map(|_| char::from_u32(0x4e00 + random.skewed(3500) as u32)));
        }
        answer += RARE.get((id % (count / 3)) as usize).filter(|_| id > 3).unwrap_or(&"");
        let params = json!({
            "name": format!("{}_{}", VERBS[tool / 8], NOUNS[tool % 8]),
            "arguments": { "path": path, "ref": &hash[..12], "query": random.stretch(&text, 30.0) },
        });
        let result = json!({ "content": [{ "type": "text", "text": answer }], "isError": random.unit() < 0.04 });
        log.add(Past {
            time: now - (count - id) * apart - (random.unit() * apart as f64) as i64,
            connection: id - (id - 1) % 200,
            client: CLIENTS[random.skewed(3)],
            server: SERVERS[tool % 8],
            request: json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }),
            reply: Some(json!({ "jsonrpc": "2.0", "id": id, "result": result })),
            duration_ms: random.around(5.0 * 1.6f64.powi(tool as i32 % 11)),
        })?;
    }
    Ok(log.catch_up()?)
}
