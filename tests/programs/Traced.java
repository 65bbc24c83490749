import java.nio.file.Files;
import java.nio.file.Path;

/** Warms up, prints the id of its thread, and then runs compiled code until it is killed. */
public class Traced {
    static long total;

    static int collatz(long number) {
        int steps = 0;
        for (; number != 1; steps++)
            number = number % 2 == 0 ? number / 2 : number * 3 + 1;
        return steps;
    }

    static void run(long rounds) {
        for (long round = 0; round < rounds; round++) {
            switch (collatz(round % 1000 + 1) % 4) {
            case 0 -> total += 3;
            case 1 -> total ^= round;
            case 2 -> total *= 7;
            default -> total--;
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Path thread = Files.readSymbolicLink(Path.of("/proc/thread-self"));
        for (int i = 0; i < 1000; i++)
            run(1000);
        System.out.println(thread.getFileName());
        run(Long.MAX_VALUE);
    }
}
