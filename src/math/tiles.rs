//! The dense product's inner loops: tiles of its result that stay in registers while they are summed.

use fearless_simd::Simd;

use super::layout::{Corner, Finish, Layout, Tile};
use super::{Lanes, Level, Real, Vector, outer, with_token};

/// What the first cache holds.
pub const L1_BYTES: usize = 32 << 10;

/// Covers the result with the largest tiles that the registers hold. Returns false if a step may have left a
/// result that is not finite.
///
/// # Safety
/// `layout` must be valid.
#[inline(never)]
pub unsafe fn cover<T: Real>(level: Level, layout: &Layout<T>) -> bool {
    // SAFETY: passed on from the caller.
    with_token!(level, simd => unsafe {
        if layout.is_shared { cover_with::<T, _, true>(simd, layout) } else { cover_with::<T, _, false>(simd, layout) }
    })
}

/// Where some tiles of one shape lie.
struct Block {
    first_row: usize,
    end_row: usize,
    first_column: usize,
    end_column: usize,
}

struct Offsets {
    left: usize,
    right: usize,
    result: usize,
}

/// # Safety
/// As for `cover`.
#[inline(always)]
unsafe fn cover_with<T: Real, S: Simd, const SHARED: bool>(simd: S, layout: &Layout<T>) -> bool {
    let &Layout { rows, columns, .. } = layout;
    let (mut first_column, mut is_finite) = (0, true);
    // Fills as many strips of `$wide` columns as fit beside `$spared` columns, with the fewest tiles of the listed
    // heights, or with `$least_tiles` if that is more.
    macro_rules! strips {
        ($wide:literal, $spared:expr, [$($tall:literal)*]) => {
            strips!($wide, $spared, [$($tall)*], 0)
        };
        ($wide:literal, $spared:expr, [$($tall:literal)*], $least_tiles:expr) => {
            let end_column = first_column + (columns - first_column).saturating_sub($spared) / $wide * $wide;
            if end_column > first_column {
                let mut first_row = 0;
                for (height, end_row) in even_heights(rows, rows.div_ceil([$($tall),*].len()).max($least_tiles)) {
                    let block = Block { first_row, end_row, first_column, end_column };
                    // SAFETY: the block lies within the rows and columns.
                    is_finite &= match height {
                        _ if end_row == first_row => true,
                        $($tall => simd.vectorize(#[inline(always)] || unsafe {
                            fill::<T, S, SHARED, $tall, $wide>(simd, layout, &block)
                        }),)*
                        _ => unreachable!("no tile is so tall"),
                    };
                    first_row = end_row;
                }
                first_column = end_column;
            }
        };
    }
    if SHARED && layout.depth == 1 && !layout.has_start && matches!(layout.finish, Finish::Step(())) {
        first_column = columns / outer::COLUMNS * outer::COLUMNS;
        // SAFETY: passed on from the caller.
        is_finite = simd.vectorize(
            #[inline(always)]
            || unsafe { outer::step_by_outer_product(simd, layout) },
        );
    }
    // A tile needs eight sums to keep the multipliers busy, and a lone last column waits for its loads.
    if Vector::<T, S, 1>::IS_EMULATED {
        strips!(1, 0, [1]);
    } else if Vector::<T, S, 1>::IS_AVX2 {
        if rows == 1 {
            strips!(8, 0, [1]);
        }
        // Wide tiles read the left side less often, whose terms may lie too far apart to stay in the first cache.
        if rows <= 3 || (!SHARED && layout.depth * layout.left_depth * size_of::<T>() > L1_BYTES) {
            strips!(4, 0, [1 2 3]);
        }
        // Tiles of four rows follow each other with no gap, but need more loads than the second cache can feed.
        let is_cached = layout.depth <= 64 && layout.depth * layout.right_depth * size_of::<T>() <= L1_BYTES;
        strips!(2, (columns - first_column) % 2 * 3, [1 2 3 4 5 6], if is_cached { (rows + 1) / 4 } else { 0 });
        if SHARED {
            // With broadcasts, a fourth row would spill.
            strips!(3, 0, [1 2 3]);
        } else {
            strips!(3, 0, [1 2 3 4]);
        }
        strips!(1, 0, [1 2 3 4 5 6 7 8]);
    } else {
        if rows <= 2 {
            strips!(8, 0, [1 2]);
        }
        strips!(4, usize::from((columns - first_column) % 4 == 1) * 5, [1 2 3 4 5 6]);
        strips!(3, 0, [1 2 3 4 5 6]);
        strips!(2, 0, [1 2 3 4 5 6 7 8]);
        strips!(1, 0, [1 2 3 4 5 6 7 8]);
    }
    debug_assert_eq!(first_column, columns);
    is_finite
}

/// Splits `rows` among `tiles` as evenly as can be. Gives two heights, each with the row where it ends.
#[inline(always)]
fn even_heights(rows: usize, tiles: usize) -> [(usize, usize); 2] {
    if tiles <= 1 {
        return [(rows, rows), (0, rows)];
    }
    let (height, taller) = (rows / tiles, rows % tiles);
    [(height + 1, taller * (height + 1)), (height, rows)]
}

/// # Safety
/// `layout` must be valid for the block, which tiles of `M` rows and `N` columns must fill exactly.
#[inline(always)]
unsafe fn fill<T: Real, S: Simd, const SHARED: bool, const M: usize, const N: usize>(
    simd: S,
    layout: &Layout<T>,
    &Block { first_row, end_row, first_column, end_column }: &Block,
) -> bool {
    let zero = Vector::<T, S, 1>::zero(simd);
    let (mut row, mut column, mut is_finite) = (first_row, first_column, true);
    // The inner loop walks along the rows: through a column's lanes, or through the columns if each is one register.
    let (column_len, right_column) =
        if SHARED { (zero.len(), zero.len()) } else { (layout.column_len, layout.right_column) };
    let (line_columns, strides) = match column_len == zero.len() {
        true => (end_column - first_column, Offsets { left: 0, right: N * right_column, result: N * column_len }),
        false => (N, Offsets { left: zero.len(), right: zero.len(), result: zero.len() }),
    };
    let line_len = if column_len == zero.len() { line_columns * column_len } else { column_len };
    // Knowing that these are multiples, the compiler would add them up in a chain that outlasts the multiplications.
    let left_rows: [usize; M] = std::array::from_fn(|m| m * layout.left_row);
    let left_rows = if M > 6 { std::hint::black_box(left_rows) } else { left_rows };
    loop {
        let line = &layout.block([row, column], [M, line_columns]);
        let mut at = Offsets { left: 0, right: 0, result: 0 };
        loop {
            let corner = Corner { offset: at.result, column_len };
            // SAFETY: the tile lies within the block.
            unsafe {
                let tile = Tile::<T, S, M, N>::start(zero, line, corner);
                is_finite &= add_terms::<T, S, SHARED, M, N>(tile, line, &at, left_rows).finish(line, corner);
            }
            at = Offsets {
                left: at.left + strides.left,
                right: at.right + strides.right,
                result: at.result + strides.result,
            };
            if at.result == line_len {
                break;
            }
        }
        row += M;
        if row == end_row {
            (row, column) = (first_row, column + line_columns);
            if column == end_column {
                return is_finite;
            }
        }
    }
}

/// # Safety
/// `layout` must be valid for a tile at these offsets in its first rows.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices with constant bounds keep the tile in registers")]
unsafe fn add_terms<T: Real, S: Simd, const SHARED: bool, const M: usize, const N: usize>(
    Tile(mut sums): Tile<T, S, M, N>,
    layout: &Layout<T>,
    at: &Offsets,
    left_rows: [usize; M],
) -> Tile<T, S, M, N> {
    let (like, &Layout { left_depth, right_depth, .. }) = (sums[0][0], layout);
    let right_column = if SHARED { like.len() } else { layout.right_column };
    // SAFETY: each address is an element of the rows and columns that the tile sums over.
    unsafe {
        let (mut left, mut right) = (layout.left.add(at.left), layout.right.add(at.right));
        // A loop that counts would be unrolled, and the setup for that outweighs a small depth.
        let end = right.wrapping_add(layout.depth * right_depth);
        loop {
            // The shorter side is held in registers while the longer passes by.
            if N <= M {
                let mut factors = [like; N];
                for n in 0..N {
                    factors[n] = like.read(right.add(n * right_column));
                }
                for m in 0..M {
                    let value = read_left::<T, S, SHARED>(like, left.add(if m == 0 { 0 } else { left_rows[m] }));
                    for n in 0..N {
                        sums[m][n] = value.mul_add(factors[n], sums[m][n]);
                    }
                }
            } else {
                let mut values = [like; M];
                for m in 0..M {
                    values[m] = read_left::<T, S, SHARED>(like, left.add(if m == 0 { 0 } else { left_rows[m] }));
                }
                for n in 0..N {
                    let factor = like.read(right.add(n * right_column));
                    for m in 0..M {
                        sums[m][n] = values[m].mul_add(factor, sums[m][n]);
                    }
                }
            }
            (left, right) = (left.wrapping_add(left_depth), right.wrapping_add(right_depth));
            if right == end {
                return Tile(sums);
            }
        }
    }
}

/// # Safety
/// `at` must be valid for one value if the left side is `SHARED`, and else for a register.
#[inline(always)]
unsafe fn read_left<T: Real, S: Simd, const SHARED: bool>(zero: Vector<T, S, 1>, at: *const T) -> Vector<T, S, 1> {
    // SAFETY: passed on from the caller.
    unsafe { if SHARED { zero.splat(*at) } else { zero.read(at) } }
}
