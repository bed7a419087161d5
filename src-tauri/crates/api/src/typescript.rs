//! Keeps the window's types in step with the API. `UPDATE_TYPES=1 cargo test` rewrites them.

use std::collections::BTreeMap;
use std::path::Path;

use ts_rs::{Config, TS, TypeVisitor};

pub struct Catalog {
    config: Config,
    declarations: BTreeMap<String, String>,
    requests: Vec<String>,
}

impl Catalog {
    pub fn add<Request: TS + 'static, Reply: TS + 'static>(&mut self) {
        self.visit::<Request>();
        self.visit::<Reply>();
        let (request, reply) = (Request::name(&self.config), Reply::name(&self.config));
        self.requests.push(format!("  {request}: {{ request: {request}; reply: {reply} }};\n"));
    }
}

impl TypeVisitor for Catalog {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        T::visit_generics(self);
        if T::output_path().is_some() {
            let declaration = format!("export {}\n", T::decl(&self.config));
            if self.declarations.insert(T::ident(&self.config), declaration).is_none() {
                T::visit_dependencies(self);
            }
        }
    }
}

#[test]
fn the_windows_types_are_current() {
    let mut catalog = Catalog {
        config: Config::new().with_large_int("number"),
        declarations: BTreeMap::new(),
        requests: Vec::new(),
    };
    crate::requests::describe(&mut catalog);
    let generated = format!(
        "// Generated from the api crate by `UPDATE_TYPES=1 cargo test`. Do not edit.\n\n{}\nexport interface Api {{\n{}}}\n\nexport const QUERY_KEYS = {:?};\n",
        catalog.declarations.into_values().collect::<String>(),
        catalog.requests.concat(),
        crate::QUERY_KEYS.map(|(key, _)| key),
    );

    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/hub/types.ts");
    if std::env::var_os("UPDATE_TYPES").is_some() {
        std::fs::write(&file, &generated).unwrap();
    }
    assert_eq!(std::fs::read_to_string(file).unwrap(), generated);
}
