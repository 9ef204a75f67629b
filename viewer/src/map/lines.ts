// Curved, dashed arrows from rim to rim, whose width does not change with the zoom.
import { EdgeProgram, type ProgramInfo } from "sigma/rendering";
import type { EdgeDisplayData, NodeDisplayData, RenderParams } from "sigma/types";
import { floatColor } from "sigma/utils";

const SEGMENTS = 16;

const VERTEX_SHADER = `
attribute vec4 a_ends;
attribute vec2 a_radii;
attribute vec3 a_style;
attribute vec4 a_color;
attribute vec3 a_corner;
uniform mat3 u_matrix;
uniform vec2 u_half;
varying vec4 v_color;
varying vec2 v_dash;
varying vec3 v_place;

vec2 pixel(vec2 point) { return (u_matrix * vec3(point, 1.0)).xy * u_half; }

void main() {
  vec2 from = pixel(a_ends.xy), to = pixel(a_ends.zw), way = to - from;
  vec2 radii = a_radii * length(way) / distance(a_ends.xy, a_ends.zw) + 2.0;
  vec2 bend = mix(from, to, 0.5) + vec2(-way.y, way.x) * 0.16;
  float head = min(6.0 + 2.0 * a_style.x, 0.5 * max(length(way) - radii.x - radii.y, 0.0));
  vec2 arrival = normalize(to - bend);
  vec2 start = from + normalize(bend - from) * radii.x, end = to - arrival * (radii.y + head);
  vec2 span = end - start, middle = mix(start, end, 0.5) + vec2(-span.y, span.x) * 0.16;
  float t = a_corner.x, reach = 0.5 * a_style.x + 1.0;
  vec2 along = normalize(mix(middle - start, end - middle, t) + 1e-6 * arrival), across = vec2(-along.y, along.x) * a_corner.y;
  vec2 point = mix(mix(start, middle, t), mix(middle, end, t), t);
  bool isHead = a_corner.z > 0.0;
  point += isHead ? (across * 0.42 + along * (a_corner.z - 1.0)) * head : across * reach;
  gl_Position = vec4(point / u_half, 0.0, 1.0);
  v_color = a_color;
  v_dash = isHead ? vec2(1.0, 0.0) : a_style.yz;
  v_place = isHead ? vec3(0.0, 0.0, 9.0) : vec3(t * length(span), a_corner.y * reach, reach);
}`;

const FRAGMENT_SHADER = `
precision highp float;
varying vec4 v_color;
varying vec2 v_dash;
varying vec3 v_place;

void main() {
  float cover = clamp(v_place.z - 0.5 - abs(v_place.y), 0.0, 1.0) * step(mod(v_place.x, v_dash.x + v_dash.y), v_dash.x);
  gl_FragColor = vec4(v_color.rgb, 1.0) * v_color.a * cover;
}`;

/** How far along the line, on which side, and for the head 1 at its base and 2 at its tip. */
const CORNERS = [
  ...Array.from({ length: SEGMENTS }, (_, at) => {
    const [a, b] = [at / SEGMENTS, (at + 1) / SEGMENTS];
    return [[a, -1, 0], [a, 1, 0], [b, -1, 0], [b, -1, 0], [a, 1, 0], [b, 1, 0]];
  }).flat(),
  [1, -1, 1], [1, 1, 1], [1, 0, 2],
];

export interface LineAttributes {
  color: string;
  width: number;
  dash: [number, number];
  radii: [number, number];
}

export class Lines extends EdgeProgram<"u_matrix" | "u_half"> {
  getDefinition(): ReturnType<EdgeProgram<"u_matrix" | "u_half">["getDefinition"]> {
    const { FLOAT, UNSIGNED_BYTE, TRIANGLES } = WebGLRenderingContext;
    return {
      VERTICES: CORNERS.length,
      VERTEX_SHADER_SOURCE: VERTEX_SHADER,
      FRAGMENT_SHADER_SOURCE: FRAGMENT_SHADER,
      METHOD: TRIANGLES,
      UNIFORMS: ["u_matrix", "u_half"],
      ATTRIBUTES: [
        { name: "a_ends", size: 4, type: FLOAT },
        { name: "a_radii", size: 2, type: FLOAT },
        { name: "a_style", size: 3, type: FLOAT },
        { name: "a_color", size: 4, type: UNSIGNED_BYTE, normalized: true },
      ],
      CONSTANT_ATTRIBUTES: [{ name: "a_corner", size: 3, type: FLOAT }],
      CONSTANT_DATA: CORNERS,
    };
  }

  processVisibleItem(_: number, start: number, from: NodeDisplayData, to: NodeDisplayData, data: EdgeDisplayData): void {
    const { color, width, dash, radii } = data as EdgeDisplayData & LineAttributes;
    this.array.set([from.x, from.y, to.x, to.y, ...radii, width, ...dash, floatColor(color)], start);
  }

  setUniforms({ matrix, width, height }: RenderParams, { gl, uniformLocations }: ProgramInfo): void {
    gl.uniformMatrix3fv(uniformLocations.u_matrix ?? null, false, matrix);
    gl.uniform2f(uniformLocations.u_half ?? null, width / 2, height / 2);
  }
}
