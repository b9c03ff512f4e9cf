"""Prints docs/images/noise-floor.svg: the PSI between samples of one distribution."""

import numpy as np

import kullback as kb

BINS, SIZE, PAIRS = 20, 200, 20_000
WIDTH, STEP, MOST = 760, 0.01, 0.5
LEFT, RIGHT, TOP, BOTTOM = 40, 730, 92, 270


def pixel(value: float) -> float:
    return round(LEFT + value / MOST * (RIGHT - LEFT), 1)


def text(x: float, y: float, words: str, anchor: str = "start", size: int = 12) -> str:
    return f'<text x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}">{words}</text>'


def marker(value: float, words: str, anchor: str) -> str:
    x = pixel(value)
    line = f'<path d="M{x} {TOP - 30}V{BOTTOM}" stroke="#222" stroke-dasharray="4 3"/>'
    return line + text(x + (6 if anchor == "start" else -6), TOP - 18, words, anchor)


def main() -> None:
    p, q = np.random.default_rng(0).multinomial(SIZE, np.ones(BINS) / BINS, (2, PAIRS))
    found = kb.significance(p, q, "psi")
    edges = np.arange(0, MOST + STEP / 2, STEP)
    every = np.histogram(found.divergence, edges)[0]
    alarms = np.histogram(found.divergence[found.p_value <= 0.05], edges)[0]
    title = f"PSI on pure noise: {PAIRS:,} pairs of {SIZE} observations in {BINS} equal bins"
    parts = [f'<path d="M0 0H{WIDTH}V320H0z" fill="#fff"/>', text(16, 26, title, size=16)]
    for counts, colour in (every, "#0072b2"), (alarms, "#d55e00"):
        tops = BOTTOM - counts / every.max() * (BOTTOM - TOP)
        bars = "".join(
            f"M{pixel(edge) + 1:.1f} {BOTTOM}V{top:.1f}H{pixel(edge + STEP):.1f}V{BOTTOM}z"
            for edge, top in zip(edges, tops, strict=False)
        )
        parts.append(f'<path d="{bars}" fill="{colour}"/>')
    floor = found.noise_floor.mean()
    parts += [
        marker(0.1, f"{np.mean(found.divergence > 0.1):.0%} exceed 0.1", "end"),
        marker(floor, f"noise floor {floor:.2f}", "start"),
        text(
            pixel(0.35),
            BOTTOM - 44,
            f"{np.mean(found.p_value <= 0.05):.0%} have a p-value up to 0.05",
        ),
        f'<path d="M{pixel(0.35) - 18} {BOTTOM - 54}h12v12h-12z" fill="#d55e00"/>',
        f'<path d="M{LEFT} {BOTTOM}H{RIGHT}" stroke="#222"/>',
        *(text(pixel(tick), BOTTOM + 18, f"{tick:.1f}", "middle") for tick in edges[::10]),
        text((LEFT + RIGHT) / 2, BOTTOM + 40, "population stability index (nats)", "middle", 13),
    ]
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="320" '
        f'viewBox="0 0 {WIDTH} 320" font-family="Helvetica,Arial,sans-serif" role="img">',
        f"<title>{title}</title>",
        *parts,
        "</svg>",
        sep="\n",
    )


if __name__ == "__main__":
    main()
