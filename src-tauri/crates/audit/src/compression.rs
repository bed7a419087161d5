//! zstd. Making a context takes longer than a small message does, so each thread keeps one.

use std::cell::RefCell;
use std::io;

use zstd::bulk::{Compressor, Decompressor};

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> =
        RefCell::new(Compressor::new(1).expect("1 is a level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub fn compress(message: &[u8]) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|context| context.compress(message))
}

pub fn expand(body: &[u8], size: u32) -> io::Result<Vec<u8>> {
    DECOMPRESSOR.with_borrow_mut(|context| context.decompress(body, size as usize))
}
