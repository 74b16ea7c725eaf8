// What rdataframe_tmva.py calls. It includes little, since the interpreter parses it at each start.

#include <memory>
#include <string>
#include <vector>

namespace TMVA {
class DataLoader;
}

namespace peer {

struct Variation {
   std::string name, branch;
   float size;
   bool about_truth;
};

// Books all samples, and then runs their event loops together. A key is "nominal" or "VARIATION:0".
class Selection {
public:
   Selection();
   ~Selection();
   void Book(const std::string &sample, const std::vector<std::string> &files, bool simulated,
             const std::vector<Variation> &variations);
   void Run();
   double SumOfWeights(const std::string &sample);
   std::size_t Size(const std::string &sample, const std::string &key);
   void Copy(const std::string &sample, const std::string &key, float *out);

private:
   struct Booked;
   std::unique_ptr<Booked> fBooked;
};

void AddEvents(TMVA::DataLoader &loader, std::size_t n, std::size_t width, const float *values,
               const bool *is_signal, const double *weights);

void Score(const std::string &model, const std::vector<std::string> &names, std::size_t n, const float *values,
           float *scores);

} // namespace peer
