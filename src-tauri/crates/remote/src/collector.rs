//! An OpenTelemetry collector, over OTLP/HTTP.

use std::collections::BTreeMap;

use api::Result;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode};

use crate::http::{explain, in_time, parse_url};

const TRACES: &str = "/v1/traces";

#[derive(PartialEq)]
pub enum Delivery {
    Taken,
    /// Sending the same again is no use.
    Rejected,
}

pub async fn send_spans(
    client: &Client,
    endpoint: &str,
    headers: &BTreeMap<String, String>,
    json: String,
) -> Result<Delivery> {
    let mut url = parse_url(endpoint)?;
    url.set_path(&format!("{}{TRACES}", url.path().trim_end_matches('/').trim_end_matches(TRACES)));
    let request = client.post(url).header(CONTENT_TYPE, "application/json").body(json);
    let request =
        headers.iter().fold(request, |request, (name, value)| request.header(name, value));
    match in_time(request.send()).await?.map_err(|error| explain(&error))?.status() {
        status if status.is_success() => Ok(Delivery::Taken),
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => Ok(Delivery::Rejected),
        status => Err(crate::http::refused(status, "", false)),
    }
}
